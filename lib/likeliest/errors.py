"""The errors that commands show as a message instead of a traceback."""


class CourseError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class Held(CourseError):
    """A submission gets no mark yet, rather than a wrong one. The message gives the reason."""

"""The one error that commands show as a message instead of a traceback."""


class CourseError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""

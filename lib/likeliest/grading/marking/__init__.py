"""A `Submission` becomes `Graded`. Begin at `grader.py`."""

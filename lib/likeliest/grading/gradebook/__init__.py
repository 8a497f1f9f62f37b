"""nbgrader's `gradebook.db`: releases go in through `register`, and marks come out of `marks`."""

from likeliest.grading.gradebook.registering import add_students, register
from likeliest.grading.gradebook.standing import Mark, Marks, marks

__all__ = ["Mark", "Marks", "add_students", "marks", "register"]

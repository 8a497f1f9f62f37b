"""What an error shows, since Python's and NumPy's own words say little to a beginner."""

import re

from likeliest.checks.calling import Problem
from likeliest.checks.relations import Cause

# A name, a pattern in the error, and the hint. The first that fits is given.
HINTS = [
    ("no-return", r"^returned None", ""),
    (
        "array-as-condition",
        r"truth value of an array",
        "`if`, `and`, `or` and the built-in `max` and `min` need one value, and were given an "
        "array. Use np.where or a mask to treat each entry on its own",
    ),
    (
        "array-as-number",
        r"(length-1|size-1|0-dimensional) arrays can be converted|an array element with a sequence",
        "That line needs one number, and has several. The functions of `math`, `float` and a "
        "single entry of an array take one; the functions of NumPy take arrays",
    ),
    (
        "caret-for-power",
        r"bitwise_xor|operand type\(s\) for \^",
        "In Python, ^ is not a power. Write **",
    ),
    (
        "shapes-clash",
        r"mismatch in its core dimension|not aligned",
        "Two matrices do not fit together. Print their shapes: rows are observations here, so a "
        "formula written for columns needs a transpose",
    ),
    (
        "shapes-clash",
        r"could not be broadcast|could not broadcast|non-broadcastable|boolean index did not match",
        "That line pairs two arrays entry by entry, and their shapes differ. NumPy lines shapes "
        "up from the right, so one number for each row needs shape (n, 1): see keepdims and "
        "[:, None]. A matrix product is @, and not *",
    ),
    (
        "too-few-axes",
        r"Input must be 1- or 2-d|0-dimensional array given|not have enough dimensions",
        "That needs a vector or a matrix, and has a bare number. With one column, np.cov returns "
        "one; see np.atleast_2d",
    ),
    (
        "too-few-axes",
        r"AxisError|too many indices|1-dimensional array given|tuple index out of range|"
        r"invalid index to scalar",
        "An array there has fewer axes than the line expects. Print its shape: a single row has "
        "one axis, as does A[i, j] with two arrays of indices, for which see np.ix_",
    ),
    (
        "not-square",
        r"must be square",
        "Only a square matrix has an inverse or a determinant. Print the shape of that one",
    ),
    (
        "singular",
        r"Singular matrix|not positive definite",
        "The matrix on that line is singular or is no covariance. Print it, and its shape",
    ),
    (
        "index-out-of-range",
        r"out of bounds for axis|list (assignment )?index out of range",
        "Positions run from 0 to one less than the length. Check which length the loop or the "
        "array takes, and that rows come before columns",
    ),
    (
        "index-not-whole",
        r"used as indices must be|only integers, slices|cannot be interpreted as an integer|"
        r"indices must be integers|only integer scalar arrays",
        "A position or a size must be a whole number, and only an array can be indexed by an "
        "array. Note that / and np.zeros give floats",
    ),
    (
        "integer-array",
        r"Cannot cast ufunc|Integers to negative integer powers",
        "That array holds integers, and so has no room for fractions. Make it an array of floats",
    ),
    (
        "shape-not-a-tuple",
        r"Cannot interpret .* as a data type",
        "A shape is one argument, with brackets of its own: np.zeros((n, k))",
    ),
    (
        "undefined-name",
        r"NameError|UnboundLocalError",
        "Nothing has that name when the line runs. Check its spelling against the function's "
        "arguments, and that it is set or imported first",
    ),
    (
        "tuple-as-value",
        r"TypeError.*('tuple'|Result')|multiply sequence by|'(tuple|\w+Result)' object has no",
        "A tuple or a list stands where a number or an array should. A function that returns "
        "several values, such as np.linalg.slogdet, needs unpacking, and a list needs np.array",
    ),
    (
        "list-as-array",
        r"TypeError.*'list'|concatenate list|'list' object has no",
        "A list does no arithmetic. Turn it into an array first, with np.array",
    ),
    (
        "not-called",
        r"'(builtin_function_or_method|function|method)'",
        "A function is named there but not called. Its brackets are missing, or are square",
    ),
    (
        "not-a-function",
        r"object is not callable",
        "What stands before the round brackets is not a function. Look for a missing *, for an "
        "index that needs [ ], and for a variable that has taken a function's name",
    ),
    (
        "wrong-count",
        r"values to unpack|cannot unpack",
        "The names on the left of that line are not as many as the values on its right",
    ),
    (
        "wrong-count",
        r"required positional argument|positional arguments? but",
        "A call and its `def` differ in their arguments. Keep each `def` line as it was given",
    ),
]


def hint_for(problem: Problem) -> Cause | None:
    if problem.kind not in ("raised", "unusable"):
        return None
    return next(
        (Cause(name, hint) for name, cue, hint in HINTS if re.search(cue, problem.text)), None
    )

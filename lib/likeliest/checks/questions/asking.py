"""A question as a notebook asks it."""

import numpy as np

from likeliest.checks.questions.stored import QuestionKey, Version

BLANKS = {
    "number": "...  # a number, or code that works it out",
    "choice": '""  # a letter, between the quotes',
    "formula": 'r""  # between the quotes, in the style of 2 theta^2 / ln(x_1)',
}


def prompt(key: QuestionKey, version: Version) -> str:
    """In Markdown."""
    options = "\n".join(f"- **{letter}.** {text}" for letter, text in version.lettered.items())
    worth = f"{key.points:g} point{'' if key.points == 1 else 's'}"
    return "\n\n".join(filter(None, [version.text, options, f"*{key.instruction} ({worth})*"]))


def given(version: Version) -> str:
    """Code that sets the drawn values, so that nobody has to copy them from the text."""
    lines = [
        f"{name} = np.array({str(value.tolist()).replace('nan', 'np.nan')})"
        if isinstance(value, np.ndarray)
        else f"{name} = {value!r}"
        for name, value in version.given
    ]
    return "\n".join(["import numpy as np", ""] * any("np." in line for line in lines) + lines)


def stub(key: QuestionKey) -> str:
    return f"{key.name} = {BLANKS[key.kind]}"

"""Makes Matplotlib's SVG lighter, with no change that can be seen."""

import re

COORDINATES = re.compile(r' (?:d|x|y)="[^"]*"')
SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+(?![\de])")  # a hundredth of a point is fine enough
INDENT = re.compile(r" *\n\s*(?=<)")


def compact(svg: str) -> str:
    def shortened(attribute: re.Match[str]) -> str:
        return SPARE_DIGITS.sub("", re.sub(r" *\n", "", attribute[0]))

    return INDENT.sub("", COORDINATES.sub(shortened, svg))

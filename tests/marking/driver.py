"""A grader in a process of its own: runs the notebook on stdin, and prints the result."""

import json
import sys
from pathlib import Path

from likeliest.grading.marking.run import run
from likeliest.grading.sandbox.limits import Limits
from likeliest.grading.sandbox.opening import sandbox

if __name__ == "__main__":
    with sandbox(Limits(), sys.argv[1] == "confined", private=[Path.cwd()]) as launcher:
        print(json.dumps(run(launcher, {"": json.load(sys.stdin)}, {}, None).notebooks[""]))

"""A grader in a process of its own: examines the notebook on stdin, and prints the result."""

import json
import sys
from pathlib import Path

from likeliest.grading.marking.examine import Examiner

if __name__ == "__main__":
    with Examiner(None, private=[Path.cwd()], confined=sys.argv[1] == "confined") as examiner:
        print(json.dumps(examiner.examine(json.load(sys.stdin)).notebook))

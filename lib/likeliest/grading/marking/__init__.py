"""A `Submission` becomes `Graded`. Begin at `grader.py`, which calls `run.py`.

`run` takes the notebook's `cells`, judges the `functions` of a rubric's `scheme` by `trials`, and
follows any `obstacles` on our side to the scores that they could have lowered.
"""

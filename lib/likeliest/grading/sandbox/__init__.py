"""Run students' code in other processes, and decide what it has earned.

In the grader, `marking` chooses `trials`, which ask a `session`, which replays a notebook in a
`watched` process that `launch` has started. `references` answers for wrong helpers, and `replies`
checks all that comes back. The package `inside` is what runs in those other processes.
"""

"""Run students' code in other processes, within limits. Nothing here decides a mark.

`opening` gives a launcher. A `session` takes a notebook's `steps` in `watched` workers, and
`replies` checks all that comes back. The package `inside` is what runs in those workers.
"""

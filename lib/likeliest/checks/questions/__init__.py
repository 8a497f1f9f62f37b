"""Questions whose answer is a number, a choice or a formula.

One declaration, in `declaring`, serves a lecture and an assignment. `drawing` turns it into stored
`Version`s, and `judging` gives a `Verdict` on what was typed, which `formula` reads.
"""

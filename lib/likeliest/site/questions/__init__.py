"""Questions in the pages of the book.

`directive` puts each version in the page, with the verdicts that static/questions.js looks up. What
that script cannot read goes to `reply`, in the Python of the practice boxes.
"""

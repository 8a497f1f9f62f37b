"""The book: its build, its slides, its downloads and its Sphinx directives."""

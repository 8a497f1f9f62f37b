"""`python -m likeliest` is the `likeliest` command."""

from likeliest.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

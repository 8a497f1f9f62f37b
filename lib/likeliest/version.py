"""The one place for the version.

A notebook's first cell upgrades any earlier one. So raise it with each release, and with any change
that students should get; then run `likeliest release`.
"""

VERSION = "0.2.1"

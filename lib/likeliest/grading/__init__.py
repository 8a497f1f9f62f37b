"""What an instructor runs: release, collect, grade, export."""

"""What is here only for speed and memory. It works on plain arrays, and changes no formula."""

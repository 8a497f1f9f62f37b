"""What runs in the fork server and the workers. It never holds a rubric, a secret or a verdict."""

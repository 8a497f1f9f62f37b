"""What people read: feedback, the class report, and lists in the terminal."""

"""What Canvas, Moodle, Blackboard and Brightspace hand out and take back."""

"""What ties a camera to an arm."""

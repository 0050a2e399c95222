"""What the two cloth networks' recipes share."""

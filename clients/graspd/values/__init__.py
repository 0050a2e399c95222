"""What calls take and give. Each value is checked once, where it is made."""

"""What simulated cameras see."""

"""Loading networks and running them in time."""

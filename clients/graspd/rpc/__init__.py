"""The clients, and the messages that they exchange with a server."""

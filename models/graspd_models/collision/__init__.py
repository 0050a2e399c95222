"""What is solid, what is hidden, and whether a moving box or a load meets it. It knows no tool."""

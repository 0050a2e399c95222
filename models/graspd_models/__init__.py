"""The models, and the one pipeline that runs them."""

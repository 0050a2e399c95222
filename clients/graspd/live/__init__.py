"""A live camera's frames: how old each is, and which is the newest."""

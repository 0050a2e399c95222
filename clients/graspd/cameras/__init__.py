"""Sources of frames. Each module imports its own library, so none is imported here."""

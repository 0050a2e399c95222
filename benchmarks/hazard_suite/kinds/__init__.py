"""Each kind of scene is a function from a random generator to a layout."""

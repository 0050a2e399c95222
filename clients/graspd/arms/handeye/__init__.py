"""Finding a camera's pose from views of a ChArUco board. This package needs the `cpu` extra."""

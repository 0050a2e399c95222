"""For people to look at: pictures, the viewer, and checks of a camera."""

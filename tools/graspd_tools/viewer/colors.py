"""What each colour on the page means. Objects have those that they have in pictures."""

from graspd_tools import pictures

Color = tuple[int, int, int]

GRASP, OTHER = (0, 160, 40), (255, 205, 0)  # Deeper than in pictures, as the page's lighting pales them.
OLD_PLAN = (130, 130, 130)
TARGET = (0, 0, 0)
CONTAINER = pictures.CONTAINER
WORKSPACE = (200, 0, 200)
ARM = (90, 130, 200)
OBSTACLE = (150, 0, 0)
AXES = [(204, 0, 0), (0, 204, 0), (0, 0, 204)]  # viser's own.

"""graspd's station as a ROS 2 node."""

import os

# Before numpy loads. A BLAS pool's idle threads would spin on the cores that the camera's driver needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

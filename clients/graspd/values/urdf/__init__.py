"""From a URDF to an `ArmModel`. Importing this loads scipy and trimesh."""

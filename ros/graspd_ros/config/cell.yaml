# Copy this, and put in your own topics and numbers. docs/ros.md describes each.
/**/graspd:
  ros__parameters:
    depth_topic: /camera/depth/image_raw
    color_topic: /camera/color/image_raw
    world_frame: base_link
    workspace: 0.3 -0.2 0 0.7 0.2 0.3
    gripper: franka_hand

"""For ROS wheels that lack tf2_msgs and cannot build it: each message is one real TransformStamped."""

from geometry_msgs.msg import TransformStamped as TFMessage

TFMessage.transforms = property(lambda message: [message])

"""Naming: COCO class names for masks, from an optional pretrained detector."""

"""Architecture search: HyperTree and rENAS, on any data set of images and vectors. It needs the `train` extra."""

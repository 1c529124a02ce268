"""Sources on disk: frames from folders, videos and bags, their cameras and masks, and ground truth."""

"""Camera models, the rig of cube faces, and resampling from one to the other."""

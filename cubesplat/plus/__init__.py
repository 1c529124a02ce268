"""cube-splat-plus: what it adds to the paper's method, each part with a setting that turns it off."""

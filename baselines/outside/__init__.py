"""Methods that are other programs, each defined by a TOML file."""

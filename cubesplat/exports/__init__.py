"""A run in the forms that people watch and other programs read."""

"""A run in the browser, through viser."""

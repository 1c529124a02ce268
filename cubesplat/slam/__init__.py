"""Cube-Splat: start-up, tracking, keyframes, seeding and mapping. Nothing here reads or writes a file."""

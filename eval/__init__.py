"""Scoring runs by one protocol, and the benchmark that makes and tabulates them."""

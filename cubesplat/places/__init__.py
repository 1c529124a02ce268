"""Knowing a place again: recovery, loops and wide steps."""

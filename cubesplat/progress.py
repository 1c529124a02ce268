"""How long jobs report their progress."""

from collections.abc import Callable

OnFrame = Callable[[int, int], None]  # frames done, and their total

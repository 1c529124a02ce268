"""The error that users are meant to read."""


class CubeSplatError(Exception):
    """A problem with the input or the machine. Its message is one line that names the cause and the cure."""

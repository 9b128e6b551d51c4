__all__ = ["InputError"]


class InputError(ValueError):
    """A table or a request that cannot be analysed. The message names the place and the cause."""

__all__ = ["InputError"]


class InputError(ValueError):
    """A model, trace or option that cannot be used. The message names the place and the cause."""

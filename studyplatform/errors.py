class InputError(ValueError):
    """A researcher's request that cannot be carried out. The message says why."""

class DoesNotFit(ValueError):
    """These settings need more memory than the machine has. `sweep` skips such a point."""

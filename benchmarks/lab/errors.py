class LabError(Exception):
    """The run can't start or go on. The message names the cause."""

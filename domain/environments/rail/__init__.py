"""The payment rail.

Everything that `engine` calls is also compiled by numba, so those functions keep to NamedTuples,
IntEnums, floats and `math`: no dataclasses, `_replace`, properties, strings or dicts.
"""

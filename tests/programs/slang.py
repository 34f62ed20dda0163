"""Slang, a second compiler for HLSL. It takes what glslang cannot: methods, and real halves."""

import hashlib
from functools import cache


@cache
def _device():
    import slangpy

    return slangpy.Device(type=slangpy.DeviceType.cpu)


def check_with_slang(code):
    """Raise an error that has the compiler's messages, if it finds a fault."""
    _device().load_module_from_source(hashlib.sha256(code.encode()).hexdigest(), code)

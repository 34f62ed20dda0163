"""Put a Mantaflow cache's grids back where they were simulated.

With Adaptive Domain, each frame is saved as if its own part filled the whole domain.
"""

import gzip
import struct
import zlib
from collections.abc import Sequence

import numpy as np

from ...errors import FlipbookError
from ...spec.names import numbered_name
from ...volume.matrices import scaling
from .vdb import GridHeader

# In a frame's config file: the cells that it has, then those of the domain, and its first cell.
CONFIG = struct.Struct("<4x3i132x3i3i")


def placed(headers: Sequence[GridHeader]) -> list[GridHeader]:
    """Move one frame's grids to where they belong, if there is anything to correct them by."""
    if not headers or not headers[0].longest_side:
        return list(headers)
    path = headers[0].path.absolute()
    config = path.parent.parent / f"config/config_{numbered_name(path)[1] or 0:04}.uni"
    if not config.is_file():
        return list(headers)
    try:
        own, whole, first = np.reshape(
            CONFIG.unpack_from(gzip.decompress(config.read_bytes())), (3, 3)
        )
    except (gzip.BadGzipFile, EOFError, zlib.error, struct.error) as error:
        raise FlipbookError(f"{config} is damaged. Bake the simulation again.") from error
    # The longest side of its part was given the length of the domain's.
    length = headers[0].matrix[0, 0] * headers[0].longest_side
    correction = scaling(own.max() / whole.max(), first * length / whole.max())
    return [header._replace(matrix=correction @ header.matrix) for header in headers]

"""Files of named arrays, in NumPy's `.npz` format. Reading one executes nothing."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError

MOST_BYTES = 4 * 2**30
# What zipfile and NumPy raise on bytes that are not what they expect.
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    RuntimeError,
    MemoryError,
    OverflowError,
    TokenError,
)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        np.savez(stream, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if one.filename.endswith(".npy")]
            if sum(member.file_size for member in members) > MOST_BYTES:
                raise DtguiError(
                    f"{path} holds over {MOST_BYTES >> 30} GB, the limit for a metric."
                )
            return {one.filename.removesuffix(".npy"): _array(archive, one) for one in members}
    except OSError as error:
        raise DtguiError(f"Cannot read {path}: {error.strerror or 'it is damaged'}.") from error
    except _UNREADABLE as error:
        raise DtguiError(f"{path} is not a dtgui metric, or is damaged or cut short.") from error


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Those that were `prefixed`, under their own names again."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

"""Write a file whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from chinchilla_xl.core.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A stream that replaces `path` only once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                # A private plan stays private when it is replaced.
                draft.chmod(target.stat().st_mode)
            yield stream
        draft.replace(target)
    except OSError as error:
        advice = " Is it open in Excel?" if isinstance(error, PermissionError) and target.exists() else ""
        raise InputError(f"Cannot write {path}: {(error.strerror or str(error)).lower()}.{advice}") from None
    finally:
        with suppress(OSError):
            draft.unlink()

"""Write a file whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from chinchilla_xl.core.errors import InputError, listed


def check_output(path: Path, suffixes: tuple[str, ...], force: bool, source: Path | None = None) -> None:
    """Refuse early, before any slow work."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name of {path} must end in {listed(suffixes, 'or')}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not path.exists():
        return
    if source and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input, which is never overwritten: choose another name.")
    if not path.is_file() or not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is a folder or read-only.")
    if not force:
        raise InputError(f"{path} exists and may hold someone's edits: choose another name, or add --force.")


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

"""Files and folders that appear only once they are complete."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

UNFINISHED = ".unfinished-"


@contextmanager
def finished(path: str | Path) -> Iterator[Path]:
    """Yields where to make the file or folder, which moves to `path` if the block ends without an error.

    A file replaces an earlier one in one step. A folder that holds anything is never replaced.
    """
    given, path = path, Path(path).resolve()
    if path.is_dir() and any(path.iterdir()):
        raise ValueError(f"{given} is a folder that is not empty: remove it, or choose another name")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise ValueError(f"{given} is not an ordinary file")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=UNFINISHED, dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
            with file.open("rb+") as stream:  # or a power loss could leave the name without the contents
                os.fsync(stream.fileno())
        draft.replace(path)

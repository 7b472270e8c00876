"""What a run would change in a site's state. It waits on disk until the feeds are stored.

Changes, not a new state: they are applied to whatever is stored by then, so two runs at once lose
nothing of each other's.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from sitemapaudit.state.archive import Body


class Remembered(msgspec.Struct, tag=True):
    urls: list[str]
    lastmods: list[str | None]


class Forgotten(msgspec.Struct, tag=True):
    urls: list[str]


class Bodies(msgspec.Struct, tag=True):
    new: dict[str, Body]
    keep_only: list[str] | None


class Observed(msgspec.Struct, tag=True):
    snapshot: dict[str, Any]


class Posted(msgspec.Struct, tag=True):
    sent: list[dict[str, Any]]
    unsent: list[dict[str, Any]]


Change = Remembered | Forgotten | Bodies | Observed | Posted
_decode = msgspec.msgpack.Decoder(Change).decode


class Changes:
    def __init__(self, stem: Path) -> None:
        self._stem = stem
        self.error: OSError | None = None
        """If some change could not be noted, none may be committed."""

    def __bool__(self) -> bool:
        return self.error is not None or self._stem.exists()

    def __iter__(self) -> Iterator[Change]:
        if self.error:
            raise self.error
        with self._stem.open("rb") as file:
            while size := file.read(4):
                yield _decode(file.read(int.from_bytes(size)))

    def add(self, change: Change) -> None:
        data = msgspec.msgpack.encode(change)
        try:
            with self._stem.open("ab") as file:
                file.write(len(data).to_bytes(4) + data)
        except OSError as error:
            self.error = error

    def body_path(self, member: str) -> Path:
        return self._stem.with_name(f"{self._stem.name}-{member}")

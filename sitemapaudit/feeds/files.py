"""Feed storage for local files."""

from typing import IO, Any

from scrapy import Spider

from sitemapaudit.storage import Replacement, is_device, local_path


class FileStorage:
    """A file that is overwritten is replaced whole or not at all. Others are appended to."""

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        self.path = local_path(uri)
        self._overwrite = bool((feed_options or {}).get("overwrite"))
        self._replacement: Replacement | None = None

    def open(self, spider: Spider) -> IO[bytes]:
        if self._overwrite and not is_device(self.path):
            self._replacement = Replacement(self.path)
            return self._replacement.file
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return self.path.open("ab", buffering=256 * 1024)

    def store(self, file: IO[bytes]) -> None:
        if self._replacement:
            self._replacement.commit()
        else:
            file.close()

    def discard(self) -> None:
        if self._replacement:
            self._replacement.discard()

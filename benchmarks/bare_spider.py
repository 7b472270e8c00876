"""The ceiling on Scrapy's defaults: a spider that is told the URLs, and parses nothing."""

from collections.abc import Iterator
from pathlib import Path

from scrapy import Spider
from scrapy.http import Response


class BareSpider(Spider):
    name = "bare"

    def __init__(self, listed: str) -> None:
        """`listed` is a file with a URL on each line."""
        super().__init__(start_urls=Path(listed).read_text().split())

    def parse(self, response: Response) -> Iterator[dict[str, object]]:
        yield {"url": response.url, "status": response.status}

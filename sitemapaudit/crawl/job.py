"""What a run is to do and where its output goes, checked before anything is touched."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from scrapy.settings import BaseSettings

from sitemapaudit.crawl.setup import keep_components
from sitemapaudit.feeds.destinations import Feeds, check_feeds, default_feeds
from sitemapaudit.options.model import Options
from sitemapaudit.options.parsing import parse_options
from sitemapaudit.storage import open_location


@dataclass(frozen=True, slots=True)
class Job:
    options: Options
    feeds: Feeds
    summary: str | None
    remarks: list[str]
    """For the log."""

    @classmethod
    def check(cls, arguments: Mapping[str, object], settings: BaseSettings) -> Self:
        """Raises `OptionError`, or `StorageError` for output that could not be stored."""
        options, remarks = parse_options(arguments)
        keep_components(settings)
        feeds, summary = check_feeds(settings), options.summary_file
        if summary:
            open_location(summary, settings).check_writable()
        if not feeds and settings.getbool("SITEMAPAUDIT_DEFAULT_FEEDS"):
            folder, feeds = default_feeds()
            summary = summary or str(folder / "summary.json")
            remarks.append(f"No feed was named, so the output goes to {folder}/")
        return cls(options, feeds, summary, remarks)

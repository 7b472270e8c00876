"""The run summary: totals over all sites, rewritten as the run goes and at any ending."""

import asyncio
import logging
from collections import Counter
from datetime import UTC, datetime
from time import monotonic
from typing import Any, Self

import msgspec
from scrapy import signals
from scrapy.crawler import Crawler

from sitemapaudit.crawl.components import run_of
from sitemapaudit.crawl.run import site_reported
from sitemapaudit.dates import stamp
from sitemapaudit.errors import StorageError
from sitemapaudit.feeds.export import FAILED_STAT, CheckedFeedExporter
from sitemapaudit.items import SiteItem
from sitemapaudit.storage import open_location

logger = logging.getLogger(__name__)

MAX_DUPLICATES_LISTED = 100
_EVERY_SITES, _LEAST_SECS = 5, 1.0


class RunSummary:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._run = run_of(crawler)
        path = self._run.job.summary
        self._location = open_location(path, crawler.settings) if path else None
        self._started = stamp(datetime.now(UTC))
        self._totals: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()
        self._writing: asyncio.Task[None] | None = None
        self._next_write = 0.0
        self._reason: str | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        summary = cls(crawler)
        crawler.signals.connect(summary._site_done, site_reported)
        crawler.signals.connect(summary._closed, signals.spider_closed)
        crawler.signals.connect(summary._finish, signals.engine_stopped)
        return summary

    def _site_done(self, record: SiteItem) -> None:
        self._statuses[record.status] += 1
        for name, value in record.totals.to_dict().items():
            if isinstance(value, int):
                self._totals[name] += value
        sites = self._statuses.total()
        due = (sites == 1 or sites % _EVERY_SITES == 0) and monotonic() >= self._next_write
        if due and (self._writing is None or self._writing.done()):
            self._next_write = monotonic() + _LEAST_SECS
            self._writing = asyncio.create_task(self._write(self._summary(), final=False))

    def _closed(self, reason: str) -> None:
        self._reason = reason

    async def _finish(self) -> None:
        """The feeds are stored by now, so `finished` can vouch for them."""
        if self._writing:
            await self._writing
        summary = self._summary()
        logger.info("Summary: %s", msgspec.json.encode(_for_log(summary)).decode())
        await self._write(summary, final=True)

    async def _write(self, summary: dict[str, Any], *, final: bool) -> None:
        if self._location is None:
            return
        data = msgspec.json.format(msgspec.json.encode(summary)) + b"\n"
        try:
            await asyncio.to_thread(self._location.write, data)
        except StorageError as error:
            logger.error("The summary was not stored: %s", error)
            if final:
                self._crawler.stats.inc_value(FAILED_STAT)

    def _summary(self) -> dict[str, Any]:
        run = self._run
        stored = not self._crawler.stats.get_value(FAILED_STAT)
        feeds = self._crawler.get_extension(CheckedFeedExporter)
        return {
            "finished": self._reason == "finished" and stored and run.stop is None,
            "reason": run.stop.name.lower()
            if self._reason == "finished" and run.stop
            else self._reason,
            "startedAt": self._started,
            "updatedAt": stamp(datetime.now(UTC)),
            "totals": {
                "entries": len(run.entries),
                "duplicatesIgnored": len(run.repeats),
                "sitesReported": self._statuses.total(),
                **self._totals,
            },
            "sitesByStatus": dict(sorted(self._statuses.items())),
            "sitesNotStarted": run.not_started,
            "duplicates": [
                {"input": entry, "sameAs": first}
                for entry, first in run.repeats[:MAX_DUPLICATES_LISTED]
            ],
            "duplicatesListTruncated": len(run.repeats) > MAX_DUPLICATES_LISTED,
            "feeds": feeds.stored if feeds else [],
        }


def _for_log(summary: dict[str, Any]) -> dict[str, Any]:
    """Without the lists that can be long."""
    return summary | {
        "sitesNotStarted": len(summary["sitesNotStarted"]),
        "feeds": len(summary["feeds"]),
    }

"""Scrapy's feed export extension, made quick for each item and strict about failures.

The stock one logs a failed write and carries on, and then stores the incomplete file.
"""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, ItemFilter
from scrapy.utils.defer import ensure_awaitable

from sitemapaudit.feeds.files import FileStorage
from sitemapaudit.text import counted, excerpt

logger = logging.getLogger(__name__)

FAILED_STAT = "sitemapaudit/not_stored"


class CheckedFeedExporter(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.stored: list[str] = []
        self._failed: set[FeedSlot] = set()
        self._closing: asyncio.Task[None] | None = None
        self._routes: dict[type, list[tuple[FeedSlot, Callable[[Any], None]]]] = {}
        # Without batches and filters of a user's own, a class of item always takes the same way.
        self._static = all(type(rule) is ItemFilter for rule in self.filters.values()) and not any(
            options["batch_item_count"] for options in self.feeds.values()
        )

    def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            route = self._routes.get(type(item))
            if route is not None:
                for slot, export in route:
                    export(item)
                    slot.itemcount += 1
            elif not self._failed:
                super().item_scraped(item, spider)
                if self._static:
                    slots = (slot for slot in self.slots if slot.filter.accepts(item))
                    self._routes[type(item)] = [
                        (s, s.exporter.export_item) for s in slots if s.exporter
                    ]
        except Exception as error:  # noqa: BLE001
            # No feed is whole from here on: those after the failed one missed this item too.
            self._failed.update(self.slots)
            self._routes.clear()
            self._report("A feed could not be written, so the run ends", error)

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        name = excerpt(slot.uri)
        try:
            if slot in self._failed:
                logger.error("Not stored: %s", name)
            elif slot.itemcount or (slot.store_empty and slot.batch_id == 1):
                await self._store(slot, name)
                return
        except Exception as error:  # noqa: BLE001
            self.crawler.stats.inc_value(f"feedexport/failed_count/{type(slot.storage).__name__}")
            self._report(f"Not stored: {name}", error)
        with contextlib.suppress(Exception):
            slot.finish_exporting()
        if isinstance(slot.storage, FileStorage):
            slot.storage.discard()

    async def _store(self, slot: FeedSlot, name: str) -> None:
        slot.start_exporting()
        slot.finish_exporting()
        await ensure_awaitable(slot.storage.store(self._get_file(slot)))
        self.stored.append(name)
        self.crawler.stats.inc_value(f"feedexport/success_count/{type(slot.storage).__name__}")
        logger.info("Stored %s as %s in %s", counted(slot.itemcount, "record"), slot.format, name)
        await self.crawler.signals.send_catch_log_async(signals.feed_slot_closed, slot=slot)

    def _report(self, what: str, error: Exception) -> None:
        trace = not isinstance(error, OSError) and "boto" not in type(error).__module__
        logger.error("%s: %s", what, excerpt(str(error)), exc_info=trace)
        self.crawler.stats.inc_value(FAILED_STAT)
        if self._closing is None:
            closing = self.crawler.engine.close_spider_async(reason="feed_failed")
            self._closing = asyncio.create_task(closing)

    async def close_spider(self, spider: Spider) -> None:
        self._closing = self._closing or asyncio.current_task()
        await super().close_spider(spider)

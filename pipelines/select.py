"""Apply the filters and the limits. This comes last, so that a filter never changes the score."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from sitemapaudit.checks.selection import Withheld
from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.checks.stops import Stop
from sitemapaudit.crawl.delivery import Drops, QuietDrop
from sitemapaudit.items import UrlItem

from .base import AuditPipeline


class FilteredOut(QuietDrop):
    pass


class HeldByLimit(QuietDrop):
    pass


class Resumed(QuietDrop):
    pass


class Unchanged(QuietDrop):
    pass


class NotExtracted(QuietDrop):
    pass


_PIPELINE_FAILED = "A pipeline failed on some URLs, which count as dropped. The log shows why."
_DROPS: dict[Withheld, type[QuietDrop]] = {
    "filtered_out": FilteredOut,
    "resumed": Resumed,
    "unchanged": Unchanged,
    "held_by_limit": HeldByLimit,
    "not_extracted": NotExtracted,
}


class SelectPipeline(AuditPipeline):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = super().from_crawler(crawler)
        crawler.signals.connect(pipeline.item_dropped, signals.item_dropped)
        crawler.signals.connect(pipeline.item_error, signals.item_error)
        return pipeline

    def process_urls(self, audit: SiteAudit, items: list[UrlItem]) -> Drops:
        return {_DROPS[why]: withheld for why, withheld in audit.withhold(items).items()}

    def item_dropped(self, item: object, exception: Exception) -> None:
        if type(item) is UrlItem:
            self.item_dropped_batch([item], exception)

    def item_dropped_batch(self, items: list[UrlItem], exception: Exception) -> None:
        if not isinstance(exception, QuietDrop):
            for item in items:
                self.audits[item.input].selection.release(item)

    def item_error(self, item: object) -> None:
        if type(item) is not UrlItem:
            return
        audit = self.audits[item.input]
        if not audit.selection.release(item):
            audit.halt(Stop.ERROR)
        elif _PIPELINE_FAILED not in audit.warnings:
            audit.warnings.append(_PIPELINE_FAILED)

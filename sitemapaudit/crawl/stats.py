"""Scrapy's core stats, counted a batch at a time."""

from scrapy.extensions.corestats import CoreStats

from sitemapaudit.items import UrlItem


class BatchStats(CoreStats):
    """One increment costs as much as checking a URL does."""

    def item_scraped_batch(self, items: list[UrlItem]) -> None:
        self.stats.inc_value("item_scraped_count", len(items))

    def item_dropped_batch(self, items: list[UrlItem], exception: BaseException) -> None:
        self.stats.inc_value("item_dropped_count", len(items))
        self.stats.inc_value(f"item_dropped_reasons_count/{type(exception).__name__}", len(items))

"""What the pipelines share. They keep no state: each site's `SiteAudit` owns that."""

from abc import ABC, abstractmethod
from typing import Self

from scrapy.crawler import Crawler

from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.crawl.components import run_of
from sitemapaudit.crawl.delivery import Drops
from sitemapaudit.items import SiteItem, UrlItem


class AuditPipeline(ABC):
    """A step for URL records, which it takes singly or, far more cheaply, in batches."""

    def __init__(self, audits: dict[str, SiteAudit]) -> None:
        self.audits = audits
        """The audit of each open site, by the `input` of its records."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler).audits)

    def process_item(self, item: object) -> object:
        if type(item) is UrlItem:
            for reason, dropped in self.process_item_batch([item]).items():
                if dropped:
                    raise reason
        elif type(item) is SiteItem:
            self.process_site(self.audits[item.input], item)
        return item

    def process_item_batch(self, items: list[UrlItem]) -> Drops:
        if items[0].change == "removed":  # It is not listed, so there is nothing to check.
            return {}
        return self.process_urls(self.audits[items[0].input], items) or {}

    @abstractmethod
    def process_urls(self, audit: SiteAudit, items: list[UrlItem]) -> Drops | None: ...

    def process_site(self, audit: SiteAudit, record: SiteItem) -> None:  # noqa: B027
        """Most steps let a site record pass as it is."""

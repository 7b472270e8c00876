"""What the pipelines share. They keep no state: each site's `SiteAudit` owns that."""

from typing import Self

from scrapy.crawler import Crawler

from sitemapaudit.audit.site import SiteAudit
from sitemapaudit.crawl.components import run_of


class AuditPipeline:
    def __init__(self, audits: dict[str, SiteAudit]) -> None:
        self.audits = audits
        """The audit of each open site, by the `input` of its records."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler).audits)

"""Let each URL of a site through once."""

from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.crawl.delivery import Drops, QuietDrop
from sitemapaudit.items import UrlItem

from .base import AuditPipeline


class Duplicate(QuietDrop):
    pass


class DeduplicatePipeline(AuditPipeline):
    def process_urls(self, audit: SiteAudit, items: list[UrlItem]) -> Drops:
        return {Duplicate: audit.repeats_among(items)}

"""With `monitor`, compare the site with its earlier snapshots and give its record the alerts."""

from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.items import SiteItem, UrlItem

from .base import AuditPipeline


class MonitorPipeline(AuditPipeline):
    def process_urls(self, audit: SiteAudit, items: list[UrlItem]) -> None:
        if audit.watch:
            audit.watch.observe(items)

    def process_site(self, audit: SiteAudit, record: SiteItem) -> None:
        if audit.watch:
            audit.watch.conclude(record)

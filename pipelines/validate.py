"""Give each URL its issues and its robots.txt verdict. Nothing is dropped here."""

from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.items import UrlItem

from .base import AuditPipeline


class ValidatePipeline(AuditPipeline):
    def process_urls(self, audit: SiteAudit, items: list[UrlItem]) -> None:
        audit.validate(items)

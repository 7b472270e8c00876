"""Weigh each URL's issues, and give the site record its score."""

from sitemapaudit.checks.score import add_score
from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.items import SiteItem, UrlItem

from .base import AuditPipeline


class ScorePipeline(AuditPipeline):
    def process_urls(self, audit: SiteAudit, items: list[UrlItem]) -> None:
        audit.weigh(items)

    def process_site(self, audit: SiteAudit, record: SiteItem) -> None:
        add_score(record, audit)

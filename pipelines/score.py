"""Weigh each URL's issues, and give the site record its score."""

from sitemapaudit.audit.score import add_score
from sitemapaudit.items import SiteItem, UrlItem

from .base import AuditPipeline


class ScorePipeline(AuditPipeline):
    def process_item(self, item: object) -> object:
        if type(item) is UrlItem:
            if item.issues:
                self.audits[item.input].weigh(item)
        elif type(item) is SiteItem:
            add_score(item, self.audits[item.input])
        return item

"""Let each URL of a site through once."""

from sitemapaudit.crawl.delivery import QuietDrop
from sitemapaudit.items import UrlItem

from .base import AuditPipeline


class Duplicate(QuietDrop):
    pass


class DeduplicatePipeline(AuditPipeline):
    def process_item(self, item: object) -> object:
        if type(item) is UrlItem and not self.audits[item.input].is_new(item):
            raise Duplicate
        return item

"""Give each URL its issues and its robots.txt verdict. Nothing is dropped here."""

from sitemapaudit.items import UrlItem

from .base import AuditPipeline


class ValidatePipeline(AuditPipeline):
    def process_item(self, item: object) -> object:
        if type(item) is UrlItem:
            self.audits[item.input].validate(item)
        return item

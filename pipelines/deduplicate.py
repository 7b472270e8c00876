"""Let each URL of a site through once."""

from collections import Counter
from struct import unpack

from sitemapaudit.model.batch import UrlBatch
from sitemapaudit.model.seen import SeenUrls
from sitemapaudit.rules.facts.site import RepeatFacts
from sitemapaudit.site.context import Site
from sitemapaudit.site.pipeline import Drops, ReadingSummary, SitePipeline, Stage, Tally, Withheld

_NO_DATA = b"\0"


class Deduplicator(Stage):
    """Marks exact repeats, and drops those that hold no extension to be checked.

    A near repeat is only a finding, since it may be another page.
    """

    runs_before_pages = True

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._seen = SeenUrls()
        self._by_file: Counter[str | None] = Counter()

    def process(self, batch: UrlBatch) -> Drops:
        kinds = _kinds_of_data(batch)
        repeats = RepeatFacts(batch)
        for row, first in self._seen.add_all(batch.url, kinds):
            if first.url != batch.url[row]:
                repeats.near[row] = first.url
                continue
            batch.duplicate[row] = True
            brings_more = kinds[row][0] & ~first.mark[0]
            (repeats.with_more if brings_more else repeats.exact).append(row)
        self.site.findings.check(repeats)
        rows = sorted(repeats.exact + repeats.with_more)
        self._by_file[batch.sitemap_url[0]] += len(rows)
        if self.site.options.keep_duplicates:
            return {}
        return {Withheld.DUPLICATE: [row for row in rows if kinds[row] == _NO_DATA]}

    def report(self, tally: Tally, reading: ReadingSummary) -> None:
        tally.listed, tally.duplicates_by_file = self._seen, self._by_file
        tally.totals.duplicates = self._by_file.total()


class DeduplicatePipeline(SitePipeline):
    stage = Deduplicator


def _kinds_of_data(batch: UrlBatch) -> list[bytes]:
    """For each row a byte, with a bit for each of images, videos, alternates and news."""
    has_news = batch.news.count(None) < len(batch)
    news = [one is not None for one in batch.news] if has_news else ()
    columns = enumerate((batch.images, batch.videos, batch.alternates, news))
    present = [(1 << bit, column) for bit, column in columns if any(column)]
    if all(all(column) for _, column in present):
        return [sum(bit for bit, _ in present).to_bytes()] * len(batch)
    # Taken as one number with a byte for each row, a column is added all at once.
    kinds = sum(bit * int.from_bytes(bytes(map(bool, column))) for bit, column in present)
    return list(unpack(f"{len(batch)}c", kinds.to_bytes(len(batch))))

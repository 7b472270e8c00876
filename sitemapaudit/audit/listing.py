"""Turn one file's entries into URL records, and check what concerns the file as a whole."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from sitemapaudit.audit.addresses import AddressCheck, Place
from sitemapaudit.audit.ledger import is_retryable
from sitemapaudit.audit.values import CHANGEFREQS, decimal_within
from sitemapaudit.dates import parse_feed_date, parse_w3c
from sitemapaudit.items import FileType, Sample, SitemapFile, SourceFormat, UrlItem
from sitemapaudit.rules import CATALOGUE
from sitemapaudit.sitemap.entry import Entry
from sitemapaudit.sitemap.reader import SitemapReader
from sitemapaudit.urls import strip_credentials

if TYPE_CHECKING:
    from sitemapaudit.audit.site import SiteAudit

MAX_ENTRIES = 50_000
MAX_NEWS = 1000
MAX_LEVELS = 5
"""How far below the first file an index's children are followed."""
_SAMPLES = 3
_FORMATS: dict[FileType | None, SourceFormat] = {"rss": "rss", "atom": "atom", "text": "text"}

OnChild = Callable[[Entry, str | None], None]
"""Takes an index's entry and its lastmod."""


class Listing:
    """The file that a site is reading, and the entry whose record is on its way."""

    def __init__(
        self, audit: "SiteAudit", file: SitemapFile, reader: SitemapReader, place: Place | None
    ) -> None:
        self.file = file
        self.addresses = AddressCheck(place)
        self.entry = Entry("", 0)
        self.date_code: str | None = None
        self._audit = audit
        self._reader = reader
        self._faults = reader.faults
        self._news = 0

    def read(self, on_child: OnChild) -> Iterator[UrlItem | None]:
        """Each record must be handled before the next is asked for. None is a chance to pause."""
        audit, file = self._audit, self.file
        stop_at_start = audit.stop
        audit.begin(self)
        try:
            for entries in self._reader:
                source = _FORMATS.get(self._reader.type, "xml")
                for entry in entries:
                    if audit.stop is not stop_at_start and audit.stop:
                        file.detail = f"Stopped at line {entry.line} because {audit.stop.value}."
                        return
                    if "@" in entry.loc:
                        _drop_credentials(entry)
                    if entry.is_sitemap:
                        on_child(entry, self._check_child(entry))
                    else:
                        yield self._item(entry, source)
                yield None
                if audit.stop is not stop_at_start and audit.stop and not entries:
                    file.detail = f"Stopped because {audit.stop.value}."
                    return
            if self._reader.type and not self._reader.failure and self._is_empty():
                self._faults.add("empty")
        finally:
            self._sum_up()

    def _item(self, entry: Entry, source: SourceFormat) -> UrlItem:
        audit, file = self._audit, self.file
        self.entry = entry
        raw, changefreq, priority = entry.lastmod, entry.changefreq, entry.priority
        lastmod = None
        if raw is not None:
            lastmod, self.date_code = parse_w3c(raw) if source == "xml" else parse_feed_date(raw)
        if changefreq is not None and changefreq not in CHANGEFREQS:
            changefreq = changefreq.lower() if changefreq.lower() in CHANGEFREQS else None
        item = UrlItem(
            audit.site,
            audit.input,
            entry.loc,
            lastmod,
            raw,
            changefreq,
            None if priority is None else decimal_within(priority, 0, 1),
            file.url,
            entry.line,
            source,
            audit.now,
        )
        if (found := entry.extensions) is not None:
            item.images, item.image_count = found.images, len(found.images)
            item.videos, item.video_count = found.videos, len(found.videos)
            item.news, item.alternates = found.news, found.alternates
            self._news += found.news is not None
        file.url_count += 1
        if file.url_count <= _SAMPLES:
            file.samples.append(Sample(entry.loc, lastmod))
        return item

    def _check_child(self, entry: Entry) -> str | None:
        self.file.child_count += 1
        codes, _ = self.addresses.check(entry.loc)
        if entry.had_credentials:
            self._audit.saw_credentials = True
            codes += ("has_credentials",)
        for code in codes:
            if CATALOGUE["url"][code].in_index:
                self._faults.add(code, entry.line, entry.loc)
        if entry.lastmod is None:
            return None
        lastmod, form = parse_w3c(entry.lastmod)
        future = "future_lastmod" if (lastmod or "") > self._audit.tomorrow else None
        for code in filter(None, (form, future)):
            self._faults.add(code, entry.line_of("lastmod"), entry.lastmod)
        return lastmod

    def _is_empty(self) -> bool:
        return not self.file.url_count and not self.file.child_count

    def _sum_up(self) -> None:
        file, reader, faults = self.file, self._reader, self._faults
        for code, count, most in (
            ("too_many_urls", file.url_count, MAX_ENTRIES),
            ("too_many_sitemaps", file.child_count, MAX_ENTRIES),
            ("too_many_news", self._news, MAX_NEWS),
        ):
            if count > most:
                faults.add(code, value=f"{count:,} entries")
        file.type, file.failure = reader.type, reader.failure
        file.size_bytes, file.compressed = reader.bytes.size, reader.bytes.compressed
        file.retryable = is_retryable(file.failure) and not reader.bytes.over_limit
        file.error_line, detail = reader.first_error()
        file.detail = " ".join(filter(None, (detail, file.detail))) or None
        if file.type == "sitemapindex" and file.parent:
            faults.add("nested_index", value=f"listed in {file.parent}")
        if file.type and file.content_type and not _fits(file, file.content_type):
            faults.add("wrong_content_type", value=file.content_type)


def _drop_credentials(entry: Entry) -> None:
    loc = strip_credentials(entry.loc)
    entry.had_credentials = entry.had_credentials or loc != entry.loc
    entry.loc = loc


def _fits(file: SitemapFile, content_type: str) -> bool:
    if file.compressed and ("gzip" in content_type or content_type.endswith("/octet-stream")):
        return True
    return content_type == "text/plain" if file.type == "text" else content_type.endswith("xml")

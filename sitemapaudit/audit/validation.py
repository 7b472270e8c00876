"""Check each distinct URL of a site. This annotates a record and never drops one."""

from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING

from sitemapaudit.audit.extensions import check_extensions
from sitemapaudit.audit.listing import Listing
from sitemapaudit.audit.verdicts import Judge
from sitemapaudit.dates import shifted
from sitemapaudit.findings import MAX_EXAMPLES, Faults
from sitemapaudit.items import LastmodStats, UrlItem
from sitemapaudit.sitemap.entry import Entry

if TYPE_CHECKING:
    from sitemapaudit.audit.hreflang import ReturnLinks

_ALL_SAME_FROM = 10


class Validator:
    def __init__(
        self, now: str, judge_for: Callable[[str | None], Judge | None], site_faults: Faults
    ) -> None:
        self.faults = Faults("url")
        self.dates = LastmodStats()
        self.return_links: ReturnLinks | None = None
        self.tomorrow = shifted(now, timedelta(days=1))
        self._oldest_news = shifted(now, timedelta(days=-2))
        self._site_faults = site_faults
        self._judge_for = judge_for
        self._judge: Judge | None = None
        self._judged_origin: object = None
        self._with_hints = 0

    def validate(self, item: UrlItem, listing: Listing) -> None:
        entry, addresses = listing.entry, listing.addresses
        codes, path = addresses.check(item.url)
        for code in codes:
            self._flag(item, code, item.line, item.url)
        if entry.had_credentials:
            self._flag(item, "has_credentials", item.line, item.url)

        if addresses.origin is not self._judged_origin:
            self._judged_origin = addresses.origin
            self._judge = self._judge_for(addresses.origin.name)
        if self._judge is not None:
            rule, bots = self._judge.rule_on(path)
            item.robots_allowed, item.ai_bots_blocked = rule is None, bots[:]
            if rule is not None:
                item.robots_rule = rule
                self._flag(item, "blocked_by_robots", item.line, f"{item.url} ({rule.rule})")

        self._check_date(item, listing)
        if entry.changefreq is not None or entry.priority is not None:
            self._check_hints(item, entry)
        if entry.extensions is not None:
            for fault in check_extensions(item.url, entry.extensions, self._oldest_news):
                self._flag(
                    item, fault.code, entry.line_of(fault.element, fault.number), fault.value
                )
            if item.alternates:
                self._remember_alternates(item)

    def sum_up(self) -> None:
        """Add the site-wide findings, of which only examples were noted on the way."""
        dates, faults = self.dates, self._site_faults
        faults.add_unplaced("lastmod_missing", max(dates.missing - MAX_EXAMPLES, 0))
        faults.add_unplaced("ignored_elements", max(self._with_hints - MAX_EXAMPLES, 0))
        if dates.valid >= _ALL_SAME_FROM and dates.newest == dates.oldest:
            faults.add("lastmod_all_same", value=dates.newest, count=dates.valid)

    def _check_date(self, item: UrlItem, listing: Listing) -> None:
        dates, lastmod = self.dates, item.lastmod
        if item.lastmod_raw is None:
            dates.missing += 1
            if dates.missing <= MAX_EXAMPLES:
                self._site_faults.add("lastmod_missing", item.line, item.url)
            return
        if listing.date_code is not None:
            self._flag(item, listing.date_code, listing.entry.line_of("lastmod"), item.lastmod_raw)
        if lastmod is None:
            dates.invalid += 1
            return
        dates.valid += 1
        if dates.newest is None or lastmod > dates.newest:
            dates.newest = lastmod
        if dates.oldest is None or lastmod < dates.oldest:
            dates.oldest = lastmod
        if lastmod > self.tomorrow:
            dates.future += 1
            self._flag(item, "future_lastmod", listing.entry.line_of("lastmod"), item.lastmod_raw)

    def _check_hints(self, item: UrlItem, entry: Entry) -> None:
        self._with_hints += 1
        if self._with_hints <= MAX_EXAMPLES:
            self._site_faults.add("ignored_elements", item.line, item.url)
        if item.changefreq is None and entry.changefreq is not None:
            self._flag(item, "invalid_changefreq", entry.line_of("changefreq"), entry.changefreq)
        if item.priority is None and entry.priority is not None:
            self._flag(item, "invalid_priority", entry.line_of("priority"), entry.priority)

    def _remember_alternates(self, item: UrlItem) -> None:
        if self.return_links is None:
            from sitemapaudit.audit.hreflang import ReturnLinks

            self.return_links = ReturnLinks()
        self.return_links.add(item)

    def _flag(self, item: UrlItem, code: str, line: int, value: str) -> None:
        """A code counts once for a URL, however often the URL earns it."""
        if code not in item.issues:
            item.issues.append(code)
            self.faults.add(code, line, value)

"""Decide which of a site's checked URLs are delivered, and count those that are not."""

import math
from dataclasses import dataclass, field
from typing import Literal

from sitemapaudit.audit.stops import Stop
from sitemapaudit.globs import UrlFilter
from sitemapaudit.items import Totals, UrlItem

Withheld = Literal["filtered_out", "held_by_limit", "not_extracted"]


@dataclass(slots=True)
class Wanted:
    """Which URLs a run is to deliver. All its sites share one."""

    extract: bool = True
    patterns: UrlFilter | None = None
    modified_after: str | None = None
    per_site: float = math.inf
    left_in_run: float = math.inf

    @property
    def filters(self) -> bool:
        return bool(self.patterns or self.modified_after)

    def accepts(self, item: UrlItem) -> bool:
        if self.modified_after and (item.lastmod or "") < self.modified_after:
            return False
        return self.patterns is None or self.patterns.accepts(item.url)


@dataclass(slots=True)
class Selection:
    wanted: Wanted
    totals: Totals = field(default_factory=Totals)
    not_extracted: int = 0
    _last_taken: list[UrlItem] = field(default_factory=list)

    @property
    def room(self) -> float:
        """How many more URLs the limits allow."""
        return min(self.wanted.per_site - self.totals.urls_delivered, self.wanted.left_in_run)

    @property
    def limit_reached(self) -> Stop | None:
        if self.room > 0:
            return None
        at_site_limit = self.totals.urls_delivered >= self.wanted.per_site
        return Stop.SITE_URL_LIMIT if at_site_limit else Stop.RUN_URL_LIMIT

    def withhold(self, items: list[UrlItem]) -> dict[Withheld, list[UrlItem]]:
        """The records that stay back, by reason. The others take up places under the limits."""
        wanted, totals = self.wanted, self.totals
        back: dict[Withheld, list[UrlItem]] = {}
        if wanted.filters:
            accepted: list[UrlItem] = []
            rejected = back["filtered_out"] = []
            for item in items:
                (accepted if wanted.accepts(item) else rejected).append(item)
            items = accepted
            totals.filtered_out += len(rejected)
        if not wanted.extract:
            items, back["not_extracted"] = [], items
            self.not_extracted += len(back["not_extracted"])
        elif len(items) > self.room:
            room = max(int(self.room), 0)
            items, back["held_by_limit"] = items[:room], items[room:]
            totals.held_by_limit += len(back["held_by_limit"])
        self._last_taken = items
        totals.urls_delivered += len(items)
        wanted.left_in_run -= len(items)
        return back

    def release(self, item: UrlItem) -> bool:
        """If `item` had been let through, a later pipeline dropped it: free its place."""
        if not any(item is taken for taken in self._last_taken):
            return False
        self.totals.urls_delivered -= 1
        self.wanted.left_in_run += 1
        return True

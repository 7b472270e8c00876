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


@dataclass(slots=True)
class Selection:
    wanted: Wanted
    totals: Totals = field(default_factory=Totals)
    not_extracted: int = 0
    _last_taken: UrlItem | None = None

    def withhold(self, item: UrlItem) -> Withheld | None:
        """Why `item` stays back. Otherwise it takes up a place under the limits."""
        wanted = self.wanted
        after = wanted.modified_after
        if (after and (item.lastmod or "") < after) or (
            wanted.patterns is not None and not wanted.patterns.accepts(item.url)
        ):
            self.totals.filtered_out += 1
            return "filtered_out"
        if not wanted.extract:
            self.not_extracted += 1
            return "not_extracted"
        if self.totals.urls_delivered >= wanted.per_site or wanted.left_in_run <= 0:
            self.totals.held_by_limit += 1
            return "held_by_limit"
        self._last_taken = item
        self.totals.urls_delivered += 1
        wanted.left_in_run -= 1
        return None

    def release(self, item: UrlItem) -> bool:
        """If `item` had been let through, a later pipeline dropped it: free its place."""
        if item is not self._last_taken:
            return False
        self._last_taken = None
        self.totals.urls_delivered -= 1
        self.wanted.left_in_run += 1
        return True

    @property
    def limit_reached(self) -> Stop | None:
        if self.totals.urls_delivered >= self.wanted.per_site:
            return Stop.SITE_URL_LIMIT
        return Stop.RUN_URL_LIMIT if self.wanted.left_in_run <= 0 else None

"""Facts about a page that was requested."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct, structs

from sitemapaudit.items import Alternate, Failure, Redirect
from sitemapaudit.readers.html.signals import Signals
from sitemapaudit.rules.facts import Facts, Hits, Occurrence


class Visit(Struct):
    """What came of requesting a URL and following its redirects."""

    final_url: str
    normal_url: str
    """That of `final_url`."""
    status: int | None = None
    failure: Failure | None = None
    detail: str | None = None
    redirects: list[Redirect] = []
    body_failure: Failure | None = None
    served: Signals | None = None
    """Those of the last answer, if it is a 200."""
    rendered: Signals | None = None
    rendered_elsewhere: str | None = None
    """Where a script took the browser."""
    render_failed: bool = False
    is_cut_short: bool = False
    """Whether the page goes on past what was read of it."""

    @property
    def of_last_url(self) -> "Visit":
        """As if the URL at the end of the redirects had been asked for."""
        return structs.replace(self, redirects=[]) if self.redirects else self

    @property
    def was_requested(self) -> bool:
        return self.failure != "robots_disallowed" or bool(self.redirects)

    @property
    def goes_nowhere(self) -> bool:
        """Whether its redirects go round in a circle, or on past the limit."""
        return self.failure in ("redirect_loop", "too_many_redirects")

    @property
    def is_withheld(self) -> bool:
        """Whether the answer was a challenge or a rate limit, which say nothing of the page."""
        return self.failure in ("bot_wall", "rate_limited")

    @property
    def fault(self) -> str | None:
        """What went wrong at the end of the redirects, if that is the server's doing."""
        if self.is_withheld or self.failure in (
            None,
            "robots_disallowed",
            "off_site",
            "private_address",
        ):
            return None
        return f"HTTP {self.status}" if (self.status or 0) >= 400 else self.detail or self.failure

    @property
    def last_signals(self) -> Signals | None:
        """What a search engine goes by, at the end of the redirects."""
        if self.served is None or self.rendered is None:
            return self.served
        # Google does not render a page that arrives with noindex, so a script cannot lift it.
        return self.rendered._replace(noindex=self.served.noindex or self.rendered.noindex)

    @property
    def refreshes_to(self) -> str | None:
        target = self.served and self.served.refreshes_to
        return target.url if target else None

    @property
    def signals(self) -> Signals | None:
        """Those of the URL itself, unless it leads elsewhere."""
        return None if self.redirects or self.refreshes_to else self.last_signals

    @property
    def other_canonicals(self) -> list[str]:
        canonicals = self.signals.canonicals if self.signals else ()
        return [url for url in canonicals if url != self.normal_url]

    @property
    def obstacle(self) -> str | None:
        """Why the URL cannot be indexed, in a few words."""
        if self.redirects or self.refreshes_to:
            return f"redirects to {self.refreshes_to or self.final_url}"
        if (signals := self.signals) is None:
            is_known = self.was_requested and not self.is_withheld and self.status != 200
            return (f"HTTP {self.status}" if self.status else self.detail) if is_known else None
        if signals.noindex or signals.says_not_found:
            return "noindex" if signals.noindex else "soft 404"
        return f"canonical {others[0]}" if (others := self.other_canonicals) else None

    @property
    def indexable(self) -> bool | None:
        return False if self.obstacle else True if self.signals else None


@dataclass
class PageFacts(Facts):
    """A listed page's answer, and where it is listed."""

    subject = "pages"
    file: str | None
    line: int | None
    url: str
    visit: Visit
    lastmod: str | None = None
    alternates: Sequence[Alternate] = ()
    """Those of its entry."""
    targets: dict[str, dict[str, Visit]] = field(default_factory=dict)
    """By the kind of resource and its URL: what came of requesting it, if that was asked for."""

    def hit_if(self, is_broken: object, detail: str = "") -> Hits:
        return self.hits_for([detail] if is_broken else [])

    def hits_for(self, details: list[str]) -> Hits:
        found = [Occurrence(self.file, self.line, f"{self.url} {one}", self.url) for one in details]
        return Hits(len(found), lambda: found)


@dataclass
class LlmsLinkFacts(Facts):
    """The links of an llms.txt that were requested."""

    subject = "pages"
    file: str
    links: list[tuple[int, str, Visit]]
    """Each with its line."""


@dataclass
class LinkFacts(Facts):
    """Some of what a crawl by links has found. Each place's `url` is the page concerned."""

    subject = "pages"
    unreached: list[Occurrence] = field(default_factory=list)
    """Listed and indexable."""
    unlisted: list[Occurrence] = field(default_factory=list)
    """Reached and indexable."""
    dead_ends: list[Occurrence] = field(default_factory=list)

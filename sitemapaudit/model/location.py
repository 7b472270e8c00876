"""Where a sitemap is published, which decides what it may list."""

from dataclasses import dataclass

from sitemapaudit.model.search import contains
from sitemapaudit.model.urls import Address, parse_address


@dataclass(frozen=True, slots=True)
class FileLocation:
    """A sitemap's URL before and after redirects, and the site that it belongs to."""

    site: Address
    site_hosts: frozenset[str]
    listed_at: Address
    read_at: Address
    may_list_any_folder: bool
    """robots.txt names the file or an index above it, or that index is at the root."""

    def is_on_own_host(self, address: Address) -> bool:
        return address.site_host == self.read_at.site_host or address.site_host in self.site_hosts

    def scheme_for(self, address: Address) -> str:
        """The scheme that URLs on that host should have."""
        return (self.read_at if address.site_host == self.read_at.site_host else self.site).scheme


def rows_naming_sitemaps(urls: list[str], location: FileLocation | None) -> list[int]:
    """The rows of a urlset whose URL is plainly a sitemap of the site, and no page."""
    text = "".join(urls).encode()
    if not (contains(text, b".x") or contains(text, b".X")) or not contains(text.lower(), b".xml"):
        return []
    named = ((row, parse_address(url)) for row, url in enumerate(urls) if "sitemap" in url.lower())
    return [
        row
        for row, address in named
        if address and (location is None or location.is_on_own_host(address))
        if "sitemap" in (name := address.path.rpartition("/")[2].lower())
        if name.endswith((".xml", ".xml.gz"))
    ]

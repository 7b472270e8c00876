"""Check a listed address: whose it is, and how it is written."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sitemapaudit.robots.patterns import normalise_path
from sitemapaudit.urls import Address, parse_address, same_domain, target_of

MAX_URL_LENGTH = 2048

_PLAIN = re.compile(r"[A-Za-z0-9/._~:@!+,=-]*+").fullmatch
_PREFIX = re.compile(r"[^/]*+//[^/?#]*+/")
_HYGIENE = {
    "bad_percent_encoding": re.compile(r"%(?![0-9A-Fa-f]{2})"),
    "unencoded_character": re.compile(r"[^A-Za-z0-9\-._~:/?#\[\]@!$&'()*+,;=%]"),
    "has_fragment": re.compile(r"#"),
    "tracking_parameter": re.compile(
        r"[?&;](?:utm_\w+|gclid|gbraid|wbraid|dclid|srsltid|fbclid|igshid|msclkid|yclid|ttclid"
        r"|twclid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok)=",
        re.IGNORECASE,
    ),
    "session_id": re.compile(
        r"[?&;](?:(?:j?session|(?:php)?sess)[_-]?id=|aspsessionid\w*=|oscsid=|zenid=|cftoken="
        r"|sid=[0-9a-z]{16})",
        re.IGNORECASE,
    ),
}


@dataclass(frozen=True, slots=True)
class Place:
    """Where a file is, which decides what it may list."""

    site: Address
    site_hosts: frozenset[str]
    listed_at: Address
    read_at: Address
    declared: bool
    """Whether robots.txt names the file or an index above it."""

    def host_codes(self, address: Address) -> tuple[str, ...]:
        on_file_host = address.site_host == self.read_at.site_host
        scheme = (self.read_at if on_file_host else self.site).scheme
        codes = () if address.scheme == scheme else ("different_scheme",)
        if on_file_host or address.site_host in self.site_hosts:
            return codes
        if same_domain(address, self.site):
            return ("different_subdomain", *codes)
        return ("different_host",)

    def folder_for(self, address: Address) -> str:
        """The path that URLs on that address's host must begin with, if any."""
        if self.declared or address.site_host != self.listed_at.site_host:
            return ""
        folder = normalise_path(self.listed_at.path.rpartition("/")[0])
        return folder and f"{folder}/"


class Origin(NamedTuple):
    """What holds for every address that begins with `prefix`."""

    prefix: str
    name: str | None
    codes: tuple[str, ...]
    folder: str


_NOT_ABSOLUTE = Origin("\0", None, ("not_absolute",), "")


class AddressCheck:
    def __init__(self, place: Place | None) -> None:
        self._place = place
        self.origin = _NOT_ABSOLUTE
        """That of the last address checked, and nearly always of the next."""

    def check(self, url: str) -> tuple[tuple[str, ...], str]:
        """The codes for `url`, and its path and query as robots.txt rules see them."""
        origin = self.origin
        if not url.startswith(origin.prefix):
            origin = self.origin = self._origin_of(url)
        codes = origin.codes
        path = url[len(origin.prefix) - 1 :]
        if origin.prefix == "\0" or not _PLAIN(path):
            path = normalise_path(target_of(url))
            written = url.partition("//")[2].partition("/")[2] if origin.prefix != "\0" else url
            codes += tuple(code for code, fault in _HYGIENE.items() if fault.search(written))
        if len(url) > MAX_URL_LENGTH:
            codes += ("url_too_long",)
        if origin.folder and not f"{path}/".startswith(origin.folder):
            codes += ("outside_folder",)
        return codes, path

    def _origin_of(self, url: str) -> Origin:
        address = parse_address(url)
        if address is None:
            return _NOT_ABSOLUTE
        prefix = found[0] if (found := _PREFIX.match(url)) else "\0"
        if self._place is None:
            return Origin(prefix, address.origin, (), "")
        place = self._place
        return Origin(prefix, address.origin, place.host_codes(address), place.folder_for(address))

"""Remember millions of URLs in a dozen bytes each, and notice exact and near repeats."""

import re
from collections.abc import Callable
from typing import NamedTuple

from xxhash import xxh3_128_digest

from sitemapaudit.urls import parse_address

_PARTS = re.compile(r"([A-Za-z]+://[^/?#]*)?([^?#]*)([^#]*)(.*)", re.DOTALL)
_MAX_FORMS = 4096
_OTHER_FORM = b"\xff\xff"


class DigestTable:
    """Maps texts, known by 80 bits of a hash, to short values.

    16 bits choose a bucket, and a bucket is one byte string of the other 64 bits and the values.
    A `set` of integers would take six times the memory.
    """

    def __init__(self) -> None:
        self._buckets: dict[bytes, bytes] = {}

    def add(self, text: str, value: bytes = b"") -> bytes | None:
        """The value that `text` has already; if it has none, store `value` and give None."""
        digest = xxh3_128_digest(text.encode())
        slot, tag = digest[:2], digest[8:]
        bucket = self._buckets.get(slot, b"")
        at = bucket.find(tag)
        if at < 0:
            self._buckets[slot] = bucket + tag + value
            return None
        return bucket[at + 8 : at + 8 + len(value)]

    def get(self, text: str, size: int = 0) -> bytes | None:
        digest = xxh3_128_digest(text.encode())
        _, found, rest = self._buckets.get(digest[:2], b"").partition(digest[8:])
        return rest[:size] if found else None


class _Form(NamedTuple):
    """All that may differ between near duplicates."""

    origin: str
    slash: str
    fragment: str


class SeenUrls:
    """A URL is stored as the key that it shares with its near duplicates, and its form's number.

    So one look-up finds both kinds of repeat, and the earlier form can be written out again.
    """

    def __init__(self, on_near_duplicate: Callable[[str, str], None]) -> None:
        self._on_near_duplicate = on_near_duplicate
        self._first_forms = DigestTable()
        self._later_forms = DigestTable()
        self._numbers: dict[_Form, bytes] = {}
        self._forms: list[_Form] = []
        self._usual: tuple[str, int, bytes, bytes] = ("\0", 0, b"", b"")

    def add(self, url: str) -> bool:
        """Whether this exact string is new."""
        prefix, skip, bare, slashed = self._usual
        if not url.startswith(prefix) or "?" in url or "#" in url:
            key, number = self._key_and_number(url)
        elif url[-1] == "/":
            key, number = url[skip:-1], slashed
        else:
            key, number = url[skip:], bare
        first = self._first_forms.add(key, number)
        if first is None:
            if number == _OTHER_FORM:
                self._later_forms.add(url)
            return True
        if first == number != _OTHER_FORM or self._later_forms.add(url) is not None:
            return False
        self._on_near_duplicate(self._in_form(url, first), url)
        return True

    def __contains__(self, url: str) -> bool:
        host, path, query, form = _take_apart(url)
        first = self._first_forms.get(host + path + query, 2)
        if first is None:
            return False
        return first == self._numbers.get(form) or self._later_forms.get(url) is not None

    def _key_and_number(self, url: str) -> tuple[str, bytes]:
        host, path, query, form = _take_apart(url)
        origin = form.origin
        if host and origin.endswith(host) and self._usual[0] != f"{origin}/":
            numbers = (self._number(_Form(origin, slash, "")) for slash in ("", "/"))
            self._usual = (f"{origin}/", len(origin) - len(host), next(numbers), next(numbers))
        return host + path + query, self._number(form)

    def _number(self, form: _Form) -> bytes:
        if form not in self._numbers:
            if len(self._forms) >= _MAX_FORMS or len(form.origin + form.fragment) > 500:
                return _OTHER_FORM
            self._numbers[form] = len(self._forms).to_bytes(2)
            self._forms.append(form)
        return self._numbers[form]

    def _in_form(self, url: str, number: bytes) -> str:
        if number == _OTHER_FORM:
            return "an earlier form"
        _, path, query, _ = _take_apart(url)
        form = self._forms[int.from_bytes(number)]
        return form.origin + path + form.slash + query + form.fragment


def _take_apart(url: str) -> tuple[str, str, str, _Form]:
    found = _PARTS.match(url)
    origin, path, query, fragment = found.groups("") if found else ("", url, "", "")
    address = parse_address(origin)
    slash = "/" if path.endswith("/") else ""
    host = address.site_host if address else origin
    return host, path.removesuffix("/"), query, _Form(origin, slash, fragment)

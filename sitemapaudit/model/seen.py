"""Remember millions of URLs in a dozen bytes each, and notice exact and near repeats."""

import re
from collections.abc import Callable, Iterator
from itertools import compress, count, repeat
from operator import add, ne
from typing import NamedTuple
from urllib.parse import unquote

from sitemapaudit.model.digests import DigestTable
from sitemapaudit.model.normal import normal_url
from sitemapaudit.model.search import contains, count_of
from sitemapaudit.model.urls import all_begin_with, parse_address

_PARTS = re.compile(r"([A-Za-z]+://[^/?#]*)?([^?#]*)([^#]*)(.*)", re.DOTALL)
_SMALL_ESCAPE = re.compile(r"%(?:[a-f][0-9A-Fa-f]|[0-9A-F][a-f])")
_ESCAPE = re.compile(r"(%[0-9A-Fa-f]{2}(?:%[0-9A-Fa-f]{2})*+)")
_SLASHES = re.compile(r"//+")
_MAX_FORMS = 4096
_OTHER_FORM = b"\xff\xff"


class _Form(NamedTuple):
    """All that may differ between near duplicates."""

    origin: str
    slash: str
    fragment: str
    has_small_escapes: bool = False


class Repeat(NamedTuple):
    """How a URL was first listed."""

    url: str
    mark: bytes


class SeenUrls:
    """A URL is stored as the key that it shares with its near duplicates, and its form's number.

    So one look-up finds both kinds of repeat, and the earlier form can be written out again.
    """

    def __init__(self) -> None:
        self._first_forms = DigestTable()
        self._later_forms = DigestTable()
        self._numbers: dict[_Form, bytes] = {}
        self._forms: list[_Form] = []

    def add_all(self, urls: list[str], marks: list[bytes]) -> Iterator[tuple[int, Repeat]]:
        """Store each URL with its mark, one byte. Gives those that repeat one, even nearly."""
        keys, numbers = self._keys_and_numbers(urls)
        known = dict(self._first_forms.add_all(keys, map(add, numbers, marks)))
        if _OTHER_FORM in numbers:
            for position, number in enumerate(numbers):
                if number == _OTHER_FORM and position not in known:
                    self._later_forms.add_all([urls[position]], [marks[position]])
        for position, value in known.items():
            url, first, mark = urls[position], value[:2], value[2:]
            if first == numbers[position] != _OTHER_FORM:
                yield position, Repeat(url, mark)
            elif later := self._later_forms.add_all([url], [marks[position]]):
                yield position, Repeat(url, later[0][1])
            else:
                yield position, Repeat(self._in_form(url, first), mark)

    def __contains__(self, url: str) -> bool:
        """Whether it is listed in this spelling, its normal form, or that one unescaped."""
        normal = normal_url(url)
        for spelling in dict.fromkeys((url, normal, unquote(normal))):
            key, _ = _take_apart(spelling)
            if (first := self._first_forms.get(key, 2)) is None:
                continue
            if normal in map(normal_url, (self._in_form(spelling, first), *self._later(spelling))):
                return True
        return False

    def _later(self, url: str) -> list[str]:
        return [url] if url in self._later_forms else []

    def _keys_and_numbers(self, urls: list[str]) -> tuple[list[str], list[bytes]]:
        host, _, _, (origin, *_) = _parts(urls[0])
        text = "\n".join(urls).encode() + b"\n"
        alike = all_begin_with(urls, f"{origin}/")
        is_plain = b"#" not in text and not contains(text, b"/?")
        is_plain = is_plain and count_of(text, b"//") == len(urls)
        if host and origin.endswith(host) and alike and is_plain:
            keys = list(map(str.removeprefix, urls, repeat(origin.removesuffix(host))))
            bare, slashed = (self._number(_Form(origin, slash, "")) for slash in ("", "/"))
            numbers = [bare] * len(urls)
            if contains(text, b"/\n"):
                whole, keys = keys, [key if "?" in key else key.removesuffix("/") for key in keys]
                numbers = [slashed if was_cut else bare for was_cut in map(ne, keys, whole)]
            if b"%" in text and _SMALL_ESCAPE.search(text.decode()):
                for row in compress(count(), map(_SMALL_ESCAPE.search, urls)):
                    keys[row], form = _take_apart(urls[row])
                    numbers[row] = self._number(form)
            return keys, numbers
        parts = list(map(_take_apart, urls))
        return [key for key, _ in parts], [self._number(form) for _, form in parts]

    def _number(self, form: _Form | None) -> bytes:
        if form is None:
            return _OTHER_FORM
        if form not in self._numbers:
            if len(self._forms) >= _MAX_FORMS or len(form.origin + form.fragment) > 500:
                return _OTHER_FORM
            self._numbers[form] = len(self._forms).to_bytes(2)
            self._forms.append(form)
        return self._numbers[form]

    def _in_form(self, url: str, number: bytes) -> str:
        if number == _OTHER_FORM:
            return "an earlier form"
        form = self._forms[int.from_bytes(number)]
        _, path, query, _ = _parts(url)
        case = str.lower if form.has_small_escapes else str.upper
        path, query = _with_escapes(_with_single_slashes(path), case), _with_escapes(query, case)
        return form.origin + path + form.slash + query + form.fragment


def _take_apart(url: str) -> tuple[str, _Form | None]:
    """A URL's key, and its form if the two are enough to write it out again."""
    host, path, query, form = _parts(url)
    written = path + query
    key = _with_escapes(_with_single_slashes(path) + query, str.upper)
    if key == written:
        return host + key, form
    is_small = _with_escapes(key, str.lower) == written
    return host + key, form._replace(has_small_escapes=True) if is_small else None


def _with_single_slashes(path: str) -> str:
    return (_SLASHES.sub("/", path) if "//" in path else path).removesuffix("/")


def _with_escapes(text: str, case: Callable[[str], str]) -> str:
    if "%" not in text:
        return text
    parts = _ESCAPE.split(text)
    parts[1::2] = map(case, parts[1::2])
    return "".join(parts)


def _parts(url: str) -> tuple[str, str, str, _Form]:
    found = _PARTS.match(url)
    origin, path, query, fragment = found.groups("") if found else ("", url, "", "")
    address = parse_address(origin)
    slash = "/" if path.endswith("/") else ""
    host = address.site_host if address else origin
    return host, path.removesuffix("/"), query, _Form(origin, slash, fragment)

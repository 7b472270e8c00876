"""The shortcut for ordinary `<url>` entries, which are most of all that is ever read.

One expression recognises an entry that is well-formed, in order and free of extensions, several
times faster than expat can call Python for it. Expat is not shown those, and reads all the rest.
"""

import re

from sitemapaudit.sitemap.entry import Entry
from sitemapaudit.sitemap.tree import TreeParser

_GAP = r"[ \t\n]*+"
_TEXT = r"[!-%'-;=?-~]++"  # Printable ASCII without & < >


def _field(name: str, text: str = _TEXT) -> str:
    return f"<{name}>(?P<{name}>{text})</{name}>{_GAP}"


_ENTRY = re.compile(
    f"{_GAP}<url>{_GAP}{_field('loc', f'(?:{_TEXT}|&amp;)++')}"
    + "".join(f"(?:{_field(name)})?+" for name in ("lastmod", "changefreq", "priority"))
    + "</url>"
).match
_END = "</url>"
_PATIENCE = 4
"""Entries in a row that may be unusual before the rest of a chunk goes to expat in one piece."""


def feed_with_shortcut(parser: TreeParser, text: str, entries: list[Entry]) -> None:
    """Has the effect of `parser.feed(text)`."""
    position = misses = 0
    while misses < _PATIENCE and (end := text.find(_END, position)) >= 0:
        end += len(_END)
        parser.feed(text[position:end])
        position = end
        if parser.ends_with_entry(len(_END), root="urlset"):
            position = _take_ordinary(parser, text, end, entries)
        misses = misses + 1 if position == end else 0
    parser.feed(text[position:])


def _take_ordinary(parser: TreeParser, text: str, position: int, entries: list[Entry]) -> int:
    first_line = line = parser.line
    counted = position
    while found := _ENTRY(text, position):
        loc, lastmod, changefreq, priority = found.groups()
        start, position = found.start(1), found.end()
        line += text.count("\n", counted, start)
        counted = start
        if "&" in loc:
            loc = loc.replace("&amp;", "&")
        entries.append(Entry(loc, line, lastmod, changefreq, priority, found))
    parser.skipped_lines += line + text.count("\n", counted, position) - first_line
    return position

"""The sites that are measured: each a dictionary of paths and bodies, the same on every run."""

import gzip
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sitemapaudit.robots.bots import AI_BOTS
from sitemapaudit.sitemap.nodes import EXTENSION_NAMESPACES, SITEMAP_NAMESPACE

Files = dict[str, bytes]

SMALL_SITE_URLS = 20

_SECTIONS = ("shop", "blog", "news", "help", "brands", "guides", "reviews", "stores")
_WORDS = ("garden", "steel", "spade", "winter", "review", "compact", "green", "handle", "set")
_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pl", "pt-BR", "sv", "ja")
_HEAD = f'<?xml version="1.0" encoding="UTF-8"?>\n<{{}} xmlns="{SITEMAP_NAMESPACE}"{{}}>\n'
_PREFIXES = "".join(f' xmlns:{name}="{EXTENSION_NAMESPACES[name]}"' for name in ("image", "xhtml"))


@dataclass(frozen=True)
class Workload:
    urls: int
    build: Callable[[str], Files]
    """Takes the site's origin."""


def _pages(count: int) -> Iterator[tuple[str, str]]:
    """Paths, and dates: a third of them days, a third UTC times, a third times with an offset."""
    chance = random.Random(1)
    start = datetime(2021, 1, 1, tzinfo=UTC)
    for number in range(count):
        slug = "-".join(chance.choices(_WORDS, k=3))
        moment = (start + timedelta(seconds=chance.randrange(4 * 365 * 86400))).isoformat()
        date = (moment[:10], moment, moment[:19] + "+02:00")[number % 3]
        yield f"/{chance.choice(_SECTIONS)}/{number % 997}/{slug}-{number}", date


def _robots(origin: str, groups: int, rules: int) -> bytes:
    """A fifth of the rules have a wildcard. Some rules of every group match listed URLs."""
    chance = random.Random(2)
    lines = []
    for agent in ("*", *AI_BOTS)[:groups]:
        lines.append(f"User-agent: {agent}")
        for number in range(rules // groups):
            section, part = chance.choice(_SECTIONS), chance.randrange(5000)
            path = f"/{section}/{part}/"
            if number % 5 == 0:
                path = chance.choice((f"/*?filter{part}=", f"/{section}/*-{part}.pdf$"))
            lines.append(f"{'Allow' if number % 7 == 6 else 'Disallow'}: {path}")
    return "\n".join([*lines, f"Sitemap: {origin}/sitemap.xml", ""]).encode()


def _urlset(entries: list[str], prefixes: str = "") -> bytes:
    return (_HEAD.format("urlset", prefixes) + "".join(entries) + "</urlset>\n").encode()


def _indexed(origin: str, entries: list[str], per_file: int, prefixes: str = "") -> Files:
    files = {
        f"/part-{start // per_file}.xml.gz": gzip.compress(
            _urlset(entries[start : start + per_file], prefixes), 5
        )
        for start in range(0, len(entries), per_file)
    }
    children = "".join(f"<sitemap><loc>{origin}{path}</loc></sitemap>\n" for path in files)
    index = _HEAD.format("sitemapindex", "") + children + "</sitemapindex>\n"
    return files | {"/sitemap.xml": index.encode(), "/robots.txt": _robots(origin, 1, 30)}


def _plain_entries(origin: str, count: int) -> list[str]:
    return [
        f"<url><loc>{origin}{path}</loc><lastmod>{date}</lastmod></url>\n"
        for path, date in _pages(count)
    ]


def plain(count: int, groups: int = 1, rules: int = 30) -> Workload:
    def build(origin: str) -> Files:
        files = _indexed(origin, _plain_entries(origin, count), 50_000)
        return files | {"/robots.txt": _robots(origin, groups, rules)}

    return Workload(count, build)


def rich(count: int) -> Workload:
    """Each page comes in ten languages that all name one another, and has two images."""

    def build(origin: str) -> Files:
        entries = []
        for path, date in _pages(count // len(_LANGUAGES)):
            extensions = "".join(
                f'<xhtml:link rel="alternate" hreflang="{code}" href="{origin}/{code}{path}"/>'
                for code in _LANGUAGES
            ) + "".join(
                f"<image:image><image:loc>{origin}/img{path}-{n}.jpg</image:loc></image:image>"
                for n in range(2)
            )
            entries += [
                f"<url><loc>{origin}/{code}{path}</loc><lastmod>{date}</lastmod>{extensions}</url>\n"
                for code in _LANGUAGES
            ]
        return _indexed(origin, entries, 20_000, _PREFIXES)

    return Workload(count, build)


def one_file(count: int) -> Workload:
    def build(origin: str) -> Files:
        body = _urlset(_plain_entries(origin, count))
        return {"/sitemap.xml": body, "/robots.txt": _robots(origin, 1, 30)}

    return Workload(count, build)


def small(origin: str) -> Files:
    robots = f"User-agent: *\nDisallow: /basket\nSitemap: {origin}/sitemap.xml\n"
    return {
        "/sitemap.xml": _urlset(_plain_entries(origin, SMALL_SITE_URLS)),
        "/robots.txt": robots.encode(),
    }


WORKLOADS = {
    "plain": plain(1_000_000),
    "plain-100k": plain(100_000),
    "plain-2m": plain(2_000_000),
    "many-rules": plain(1_000_000, groups=20, rules=5000),
    "rich": rich(200_000),
    "one-file": one_file(410_000),
}

import gzip
import random
import tracemalloc
from xml.parsers import expat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitemapaudit.model.defects import Defect, DefectLog
from sitemapaudit.readers.sitemap.reader import SitemapReader
from tests.support import strategies
from tests.support.documents import DECLARATION, NS, extension, link, pages, url, urlset
from tests.support.effort import examples
from tests.support.reading import read

MIB = 1024 * 1024


def outcome(data, size=32768, **kwargs):
    reader, entries = read(data, size, **kwargs)
    children = [(name, 0) for name in ("lastmod", "priority", "video", "image", "link")]
    described = [
        vars(entry) | {"line_of": [entry.line_of(*child) for child in [*children, ("link", 1)]]}
        for entry in entries
    ]
    defects = reader.defects
    lines = {defect: [spot.line for spot in defects.spots[defect]] for defect in defects.counts}
    return described, reader.type, reader.failure, reader.bytes.size, set(defects.counts), lines


def left_to_expat(text, size=32768):
    """How many of a file's entries no template read."""
    data, parsed = text.encode(), []
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    reader = SitemapReader(chunks, DefectLog())
    reader.on_entry = parsed.append
    assert sum(map(len, reader)) == 200
    assert outcome(text, size) == outcome(text, size, templates=False)
    return len(parsed)


@pytest.fixture(autouse=True)
def short_sniff(monkeypatch):
    """Otherwise a small file is joined into one piece before it reaches the later stages."""
    monkeypatch.setattr("sitemapaudit.readers.sitemap.sniff._HEAD_LENGTH", 120)
    monkeypatch.setattr("sitemapaudit.readers.sitemap.decode._HEAD_BYTES", 60)


@examples(100)
@given(strategies.any_file(), st.integers(1, 150))
def test_any_chunking_gives_the_same_result(data, size):
    assert outcome(data, size)[:5] == outcome(data)[:5]


@examples(100)
@given(strategies.sound_sitemap() | strategies.damaged_sitemap(), st.sampled_from([97, 32768]))
def test_templates_read_as_expat_does(text, size):
    assert outcome(text, size) == outcome(text, size, templates=False)


@examples(150)
@given(strategies.templated_sitemap(), st.sampled_from([700, 32768]))
def test_a_generators_entries_are_read_as_expat_does(text, size):
    assert outcome(text, size) == outcome(text, size, templates=False)


IMAGE = extension("image", loc="/i.jpg", title="Grün &amp; @blau")
REGULAR = {
    "plain": lambda n: url(f"/{n}?a&amp;b", lastmod="2024"),
    "cdata": lambda n: f"<url>\n  <loc><![CDATA[/{n}?a&b[]]]></loc>\n </url>",
    "cdata where needed": lambda n: url(f"<![CDATA[/{n}&]]>" if n % 3 else f"/{n}"),
    "values on lines of their own": lambda n: f"<url><loc>\n /{n}\n</loc></url>",
    "out of order": lambda n: f"<url><lastmod>2024</lastmod>\n<loc>/é{n}</loc></url>",
    "optional": lambda n: url(f"/{n}", lastmod="2024" if n % 2 else None, priority=n % 3 or None),
    "repeated": lambda n: url(f"/{n}", link("de", f"/{n}?a&amp;b") * (n % 7) + IMAGE * (n % 40)),
    "video": lambda n: url(f"/{n}", extension("video", title="a\nb", tag="x", duration=n)),
    "any spacing": lambda n: f"<url>{' ' * (n % 9)}<loc>/{n}</loc>{chr(10) * (n % 5)}</url>",
    "comments": lambda n: url(f"/{n}", f"<!-- page {n} -->"),
    "foreign": lambda n: url(f"/{n}", f'<p:map xmlns:p="urn:p"><p:a id="{n}">{n}</p:a></p:map>'),
}


@pytest.mark.parametrize("size", [4000, 1_000_000])
@pytest.mark.parametrize("shape", REGULAR)
def test_expat_reads_only_the_first_few_of_regular_entries(shape, size):
    assert left_to_expat(urlset(*map(REGULAR[shape], range(200))), size) < 10


def test_templates_serve_a_file_whose_elements_have_a_prefix():
    entries = "".join(f"<s:url><s:loc>/{n}</s:loc></s:url>" for n in range(200))
    assert left_to_expat(f'<s:urlset xmlns:s="{NS}">{entries}</s:urlset>') == 1


def test_an_odd_entry_leaves_its_neighbours_to_the_templates():
    entries = [url(f"/{n}", f"<odd{n}/>" * (n % 10 == 5)) for n in range(200)]
    assert left_to_expat(urlset(*entries)) == 21


@pytest.mark.parametrize(
    "prefixes", ["", ' xmlns:xhtml="urn:x"', ' xmlns:image="http://x/sitemap-video/1.1"']
)
def test_templates_heed_what_a_prefix_means(prefixes):
    extras = ["", link("de", "/a"), extension("image", loc="/i.jpg")] * 4
    text = urlset(*(url("/a", extra) for extra in extras), root=f'xmlns="{NS}"{prefixes}')
    assert outcome(text) == outcome(text, templates=False)


def test_a_file_whose_root_is_swallowed_has_failed():
    reader, entries = read(b'<?xml version="1.0"?&urlset>\n</urlset>\n')
    assert (reader.type, reader.failure, len(entries)) == (None, "parse_error", 0)


@examples(125)
@given(st.binary(max_size=300) | strategies.any_file(), st.binary(max_size=4), st.integers(0, 300))
def test_no_bytes_make_the_reader_raise(data, noise, at):
    reader, entries = read(data[:at] + noise + data[at:])
    assert reader.type or (reader.failure and not entries)


def first_error_of_expat(data):
    try:
        expat.ParserCreate(namespace_separator="\x01").Parse(data, True)
    except expat.ExpatError as error:
        return error.lineno
    return None


def test_well_formedness_and_the_first_errors_line_agree_with_expat(monkeypatch):
    monkeypatch.undo()
    sound = urlset(
        url("https://example.com/a?x=1&amp;y=2", lastmod="2024-03-01", priority="0.5"),
        "<!-- a & b -->",
        url("<![CDATA[https://example.com/b?x&y]]>", extension("image", loc="https://e.com/é")),
        url("https://example.com/c", link("de", "https://example.com/c")).replace("><", ">\n<"),
        *(f"https://example.com{path}" for path in pages(6)),
    )
    chance, broken = random.Random(7), 0
    for _ in range(3000):
        at = chance.randrange(sound.index("<urlset") + len("<urlset "), len(sound))
        mishap = chance.choice(["", *strategies.MISHAPS])
        rest = sound[at if mishap else at + chance.choice([1, 5, 40, len(sound)]) :]
        data = (sound[:at] + mishap + rest).encode()
        expected, found = first_error_of_expat(data), read(data)[0].first_error()[0]
        broken += expected is not None
        if mishap == "<![CDATA[" and expected is None:
            continue  # It is closed by a later section's end, and we count that as an error.
        assert (found is None) == (expected is None), data
        # Prefixes are resolved once a tag is whole, so a later fault in that tag is named first.
        # What is left open is named where it begins, and expat names the place where that shows.
        is_earlier = (
            expected and sound.count("\n", 0, sound.rfind("<url", 0, at)) < found < expected
        )
        assert found == expected or is_earlier or ":" in sound[at - 1 : at + 1], data
    assert 1000 < broken < 2600


def test_extensions_keep_every_child_and_attribute():
    video = (
        '<v:video xmlns:v="https://www.google.com/schemas/sitemap-video/1.0/"><v:tag>a</v:tag>'
        '<v:tag>b</v:tag><v:restriction relationship="deny">DE</v:restriction>'
        "<v:new_thing>x</v:new_thing></v:video>"
    )
    news = "<news:news><news:publication><news:name>N</news:name></news:publication></news:news>"
    mobile = '<xhtml:link rel="alternate" media="handheld" href="m"/>'
    _, (entry,) = read(urlset(url("a", video + news + mobile + link("de", "b"))))
    assert entry.videos == [
        {"tag": ["a", "b"], "restriction": "DE", "restrictionRelationship": "deny", "newThing": "x"}
    ]
    assert entry.news == {"publication": {"name": "N"}}
    assert entry.alternates == [{"hreflang": "de", "href": "b"}]


@pytest.mark.parametrize(
    ("entry", "locs"),
    [
        ("<url><image:loc>i</image:loc><loc>a</loc><loc>b</loc></url>", ["a"]),
        ('<url xmlns:o="urn:o"><o:loc>a</o:loc></url>', ["a"]),
        ('<url xmlns:o="urn:o"><o:loc>o</o:loc><loc>a</loc></url>', ["a"]),
        ("<url><loc>a</loc><url><loc>b</loc></url></url>", ["a", "b"]),
        ("<urls><URL><Loc>a</Loc></URL></urls>", ["a"]),
        ("<loc>a</loc>", ["a"]),
        ('<o:group xmlns:o="urn:o"><o:b><url><loc>a</loc></url></o:b></o:group>', ["a"]),
        (
            url(
                "a",
                '<video:video><video:content_segment loc="x"/><video:content_segment_loc/></video:video>',
            ),
            ["a"],
        ),
        ("<image:image><image:loc>i</image:loc></image:image>", []),
    ],
)
def test_which_address_counts(entry, locs):
    assert [entry.loc for entry in read(urlset(entry))[1]] == locs


def around(middle):
    return urlset("a", middle, "b")


HOSTILE = {
    "deep nesting": lambda: (around("<a>" * 100_000), ["a"]),
    "huge text": lambda: (around(url("x" * 20 * MIB)), ["a", "b"]),
    "huge attribute": lambda: (around(f'<url a="{"x" * 20 * MIB}"/>'), ["a"]),
    "huge comment": lambda: (around(f"<!--{'x' * 20 * MIB}-->"), ["a"]),
    "huge entry": lambda: (around(url("c", "<image:image/>" * 200_000)), ["a", "c", "b"]),
    "endless names": lambda: (around("".join(f"<n{n}/>" for n in range(200_000))), ["a"]),
    "huge line": lambda: (
        f"http://h/a\n{'x' * 20 * MIB}\nhttp://h/b",
        ["http://h/a", "http://h/b"],
    ),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_file_meets_a_named_limit_in_bounded_memory(name):
    text, locs = HOSTILE[name]()
    data = text.encode()
    tracemalloc.start()
    try:
        reader, entries = read(data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ([entry.loc for entry in entries], reader.failure) == (locs, "parse_error")
    assert Defect.OVER_READER_LIMIT in reader.defects
    assert peak < 19 * MIB


@pytest.mark.parametrize("layers", [1, 2])
def test_a_gzip_bomb_stops_at_the_limit(layers):
    data = gzip.compress(f'{DECLARATION}<urlset xmlns="{NS}">{url("a")}'.encode())
    data += gzip.compress(b" " * 10 * MIB) * 1000
    reader, entries = read(gzip.compress(data) if layers == 2 else data)
    assert (len(entries), reader.bytes.size) == (1, 50 * MIB)
    assert set(reader.defects.counts) == {Defect.OVER_PROTOCOL_SIZE, Defect.OVER_SIZE_LIMIT}


def test_endless_empty_gzip_members_are_damage():
    reader, _ = read(gzip.compress(b"") * 150_000)
    assert set(reader.defects.counts) == {Defect.BROKEN_GZIP}


def test_an_endless_escape_is_an_encoding_error():
    reader, entries = read(urlset("a").replace("UTF-8", "iso-2022-jp") + "\x1b$" + "(" * 10)
    assert (len(entries), Defect.UNDECODABLE in reader.defects) == (1, True)


@pytest.mark.parametrize("ending", ["", "</b>"])
def test_an_error_after_regular_entries_quotes_the_entry_before_it(ending):
    text = urlset(*pages(30), "/last").removesuffix("\n").removesuffix("</urlset>").rstrip()
    _, detail = read(text + ending)[0].first_error()
    assert f"/last</loc></url>{ending}" in detail


def test_only_alternates_count_when_a_links_line_is_sought():
    other = '\n<xhtml:link rel="alternate" media="handheld" href="/m"/>\n'
    _, (entry,) = read(urlset(url("/a", other + link("zz", "/z"))))
    assert entry.line_of("link") == entry.line + 2

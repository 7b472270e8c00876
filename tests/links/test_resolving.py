from hypothesis import given
from hypothesis import strategies as st

from sitemapaudit.model.normal import resolve_link, resolve_links
from sitemapaudit.model.urls import parse_address
from sitemapaudit.readers.html.signals import read_signals
from tests.support.effort import examples

_PARTS = ["/", "//", "http://", "https://", "a", "b.org", ".", "..", "?", "#", "\\", "\n", ":", "é"]
_PAGES = ["https://a.org/", "https://a.org/x/y?q", "https://a.org/z/", "http://b.org/x/y"]


@examples(300)
@given(st.lists(st.lists(st.sampled_from(_PARTS), max_size=5).map("".join), max_size=8))
def test_a_link_that_another_page_had_means_what_it_does_on_this_one(hrefs):
    for page in map(parse_address, _PAGES):
        for charset in ("utf-8", "cp1252"):
            alone = [resolve_link(page, href, charset) for href in hrefs]
            assert resolve_links(page, hrefs, charset) == alone


def signals_at(url, markup):
    headers = {"content-type": "text/html"}
    return read_signals(markup.encode(), headers, parse_address(url), "2026", links=True)


def test_dot_segments_in_the_address_of_a_page_do_not_move_its_links():
    (link,) = signals_at("https://a.org/a/b/..", "<a href=c>").links
    assert link.url == "https://a.org/a/c"


def test_a_backslash_in_the_address_of_a_page_is_no_refresh():
    assert signals_at("https://a.org/a\\b/p", "<p>").refreshes_to is None

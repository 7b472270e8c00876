from hypothesis import given
from hypothesis import strategies as st

from sitemapaudit.model.normal import resolve_link, resolve_links
from sitemapaudit.model.urls import parse_address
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

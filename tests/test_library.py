import asyncio
import time

import pytest

from sitemapaudit import SiteItem, UrlItem, audit
from tests.support.documents import extension, indexed, site, url, urlset

FAST = {"allow_private_hosts": True, "requests_per_second": 5, "check_llms_txt": False}


def test_it_streams_typed_records_twice_and_inside_an_event_loop(serve):
    server = serve(site(url("/a", extension("image", loc="i", colour="red")), "/b"))

    async def notebook():
        return list(audit(server.origin, maxUrlsPerSite=1, **FAST))

    *urls, record = audit([server.origin], **FAST)
    assert [type(item) for item in (*urls, record)] == [UrlItem, UrlItem, SiteItem]
    assert (urls[0].to_dict()["images"], record.totals.urls_found) == (
        [{"loc": "i", "colour": "red"}],
        2,
    )
    assert [item.type for item in asyncio.run(notebook())] == ["url", "site"]


def test_the_crawl_ends_when_the_caller_stops_reading(serve):
    server = serve(indexed(**{f"f{number}": urlset(f"/{number}") for number in range(200)}))
    for _ in audit(server.origin, **FAST):
        break
    time.sleep(0.2)
    asked = len(server.log)
    time.sleep(0.6)
    assert len(server.log) == asked < 100


def test_state_is_committed_only_once_every_record_was_taken(serve, tmp_path):
    server = serve(site("/a", "/b"))
    options = {"only_new": True, "state_dir": tmp_path / "state", **FAST}
    records = audit(server.origin, **options)
    next(records)
    time.sleep(1)
    records.close()
    assert [len(list(audit(server.origin, **options))) for _ in range(2)] == [3, 1]


def test_a_wrong_option_raises_at_once():
    with pytest.raises(ValueError, match="Did you mean maxUrls"):
        audit("bad", max_url=1)

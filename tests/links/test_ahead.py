"""Pages that are downloaded before their turn end as those that go through the scheduler do."""

import signal

from tests.support.crawling import crawl, crawl_command, finish, start
from tests.support.documents import html, linking, pages, site
from tests.support.servers import Reply, hang_up

PLUGINS = "tests.support.plugins"
OWN = {"followLinks": True, "ownSite": True, "requestsPerSecond": 0, "checkLlmsTxt": False}
SITE = site("/", *pages(5)) | {"/": linking(*pages(5)), "*": html()}
STALLING = SITE | {"/page/1": Reply("<html>", missing=50, stall=100)}


def test_an_error_in_a_downloader_middleware_costs_only_that_page(serve, tmp_path):
    settings = {"DOWNLOADER_MIDDLEWARES": {f"{PLUGINS}.FailingMiddleware": 500}}
    ended = crawl(tmp_path, [serve(SITE)], settings=settings, expect=1, **OWN)
    assert [url["page"] and url["page"]["httpStatus"] for url in ended.urls] == [
        *(200, 200, None, 200, 200, 200)
    ]
    assert (ended.site["stoppedBy"], ended.site["links"]["complete"]) == ("error", False)


def test_a_spider_middleware_sees_every_page(serve, tmp_path):
    server = serve(SITE)
    crawl(tmp_path, [server], settings={"SPIDER_MIDDLEWARES": {f"{PLUGINS}.ResponseLog": 5}}, **OWN)
    seen = (tmp_path / "responses.txt").read_text().replace(server.origin, "").split()
    assert set(seen) >= {"/", *pages(5)}


def test_a_downloader_middleware_may_put_a_request_of_its_own_first(serve, tmp_path):
    server = serve(SITE | {"/login": Reply(status=401)})
    settings = {"DOWNLOADER_MIDDLEWARES": {f"{PLUGINS}.LogsInFirst": 500}}
    ended = crawl(tmp_path, [server], settings=settings, **OWN)
    assert ({url["page"]["httpStatus"] for url in ended.urls}, "/login" in server.paths) == (
        {200},
        True,
    )


def test_a_pause_of_the_engine_holds_pages_back(serve, tmp_path):
    server = serve(site("/") | {"/": linking(*pages(40)), "*": html()})
    settings = {"EXTENSIONS": {f"{PLUGINS}.PausesAtAPage": 0}}
    ended = crawl(tmp_path, [server], settings=settings, connectionsPerHost=1, **OWN)
    assert int((tmp_path / "requests.txt").read_text()) < 20
    assert ended.site["links"]["pagesCrawled"] == 41


def test_a_deadline_ends_the_wait_and_the_next_site_is_read(serve, tmp_path):
    servers = [serve(STALLING), serve(SITE)]
    ended = crawl(tmp_path, servers, maxConcurrency=1, maxSiteSecs=3, **OWN)
    assert ended.paths == ["/", *pages(5)] * 2
    assert [record["links"]["complete"] for record in ended.sites] == [False, True]


def test_a_signal_ends_the_wait_and_no_url_is_lost(serve, tmp_path):
    server = serve(STALLING)
    process = start(crawl_command([server], "-O", "out.jsonl", **OWN), tmp_path)
    server.wait_for("/page/1")
    process.send_signal(signal.SIGINT)
    ended = finish(process, tmp_path, patience=20)
    assert (ended.paths, "Traceback" in ended.log) == (["/", *pages(5)], False)
    assert ended.site["links"]["complete"] is False


def test_a_retry_does_not_take_another_connection_that_the_server_has_given_up(serve, tmp_path):
    def once_on_a_connection(handler):
        is_used, handler.is_used = hasattr(handler, "is_used"), True
        return hang_up(handler) if is_used else linking(*pages(30))

    ended = crawl(tmp_path, [serve(site(*pages(30)) | {"*": once_on_a_connection})], **OWN)
    assert [url["page"]["httpStatus"] for url in ended.urls] == [200] * 30

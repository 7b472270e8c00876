"""In a real Chromium."""

import pytest

from tests.support.browser import needs_chromium
from tests.support.crawling import crawl
from tests.support.documents import html, robots, site
from tests.support.servers import Reply, Server, redirect

ADD_NOINDEX = "document.head.insertAdjacentHTML('beforeend', '<meta name=robots content=noindex>')"
REACH_OUT = """
fetch("{private}/fetch"); fetch("/hop"); fetch("/barred.js");
new WebSocket("{private}/socket".replace("http", "ws")); new WebSocket("ws://{host}/socket");
document.head.insertAdjacentHTML("beforeend", "<link rel=stylesheet href={private}/style>");
"""
PAGES = {
    "/static": html('<link rel="canonical" href="/static"><script>1</script>'),
    "/noindex": html('<script src="/late.js"></script>'),
    "/canonical": html(
        "<link rel=canonical href=/canonical><script>document.querySelector('link').href = '/x'</script>"
    ),
    "/reach": html(f"<script>{REACH_OUT}</script>"),
    "/wall": Reply(f"<html>_cf_chl_opt<script>{ADD_NOINDEX}</script>", 403),
}


@pytest.fixture(scope="module", params=[None, {"X-Key": "k"}], ids=["plain", "with headers"])
def rendered(tmp_path_factory, request):
    routes = site(*PAGES) | PAGES
    routes["/robots.txt"] = robots("/sitemap.xml", rules="User-agent: *\nDisallow: /barred")
    routes["/late.js"] = f"fetch('/data').then(() => {ADD_NOINDEX})"
    routes["/hop"] = redirect("{private}/redirected")
    with Server(routes) as server, Server({}, ip="127.0.0.1") as private:
        server.names["{private}"] = private.origin
        options = {"checkPages": "all", "renderPages": True, "allowPrivateHosts": server.host}
        ended = crawl(tmp_path_factory.mktemp("render"), [server], headers=request.param, **options)
        assert "Traceback" not in ended.log
        return dict(zip(ended.paths, ended.urls, strict=True)), server, private, request.param


@needs_chromium
def test_what_javascript_changes_is_caught(rendered):
    records = rendered[0]
    assert (records["/static"]["issues"], records["/static"]["page"]["rendered"]) == ([], True)
    assert records["/noindex"]["issues"][:2] == ["page_render_differs", "page_noindex"]
    assert records["/canonical"]["issues"] == ["page_render_differs", "page_canonical_elsewhere"]


@needs_chromium
def test_the_browser_is_guarded_honest_and_no_way_past_a_block(rendered):
    records, server, private, headers = rendered
    assert {"/hop", "/socket"} <= set(server.paths)
    assert (private.log, "/barred.js" in server.paths) == ([], False)
    assert all(
        "SitemapAuditBot" in asked.headers.get("User-Agent", asked.headers.get("user-agent"))
        for asked in server.log
    )
    assert (len(server.asked("/wall")), records["/wall"]["page"]["failure"]) == (1, "bot_wall")
    assert ("X-Key" in server.asked("/data")[0].headers) == bool(headers)


def test_without_chromium_the_crawl_does_not_start(serve, tmp_path):
    server = serve(site("/a"))
    nowhere = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    ended = crawl(tmp_path, [server], checkPages=1, renderPages=True, env=nowhere, expect=2)
    assert (ended.log.endswith("playwright install chromium\n"), server.log) == (True, [])


def test_the_browser_is_not_started_until_it_is_needed(serve, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    browser.chmod(0o755)
    options = {
        "checkPages": 1,
        "renderPages": True,
        "settings": {"SITEMAPAUDIT_CHROMIUM": str(browser)},
    }
    crawl(tmp_path, [serve(site("/gone"))], **options)
    assert not (tmp_path / "started").exists()
    ended = crawl(tmp_path, [serve(site("/a") | {"/a": html()})], **options)
    assert (tmp_path / "started").exists()
    assert "1 page could not be rendered." in ended.site["warnings"]

"""The exit code of a crawl that has ended."""

from scrapy.crawler import Crawler

from sitemapaudit.errors import ExitCode
from sitemapaudit.feeds.export import FAILED_STAT

_FAILED_ENDINGS = (None, "shutdown", "start_error", "memusage_exceeded", "closespider_errorcount")


def exit_code(crawler: Crawler) -> ExitCode:
    try:
        stats = crawler.stats.get_stats()
    except RuntimeError:  # It never started.
        return ExitCode.FAILED
    failed = stats.get(FAILED_STAT) or stats.get("spider_exceptions/count")
    if failed or stats.get("finish_reason") in _FAILED_ENDINGS:
        return ExitCode.FAILED
    return ExitCode.OK

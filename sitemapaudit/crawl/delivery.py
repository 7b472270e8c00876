"""Deliver records to the pipelines and the feeds in a plain loop, in order.

Scrapy's own route costs many times what reading and checking a URL does, and lets one item
overtake another. Here a pipeline or a signal receiver gets one ordinary item at a time, as in
Scrapy. The project's own have twins whose names end in `_batch`, which get lists of URL records.

This is the only module that uses the engine's internals, and why Scrapy's minor version is pinned.
"""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from time import monotonic
from typing import Any, NamedTuple, Self

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from pydispatch.robustapply import function
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

from sitemapaudit.batches import UrlBatch, batch_twin, without
from sitemapaudit.items import UrlItem

logger = logging.getLogger(__name__)

last_call = object()
"""A signal, sent when the engine has stopped and the pipelines and feeds are still open."""

_TURN_SECS = 0.002


class QuietDrop(DropItem):
    """A drop that is part of the job, and is counted instead of logged."""

    def __init__(self) -> None:
        super().__init__(type(self).__name__, log_level="DEBUG")


Drops = dict[type[QuietDrop], list[UrlItem]]
"""What `process_item_batch` returns: the records that go no further, by reason."""


def takes_batches(crawler: Crawler) -> bool:
    """A user's spider middleware expects items, so with one the spider must yield them singly."""
    return sum(map(bool, crawler.engine.scraper.spidermw.methods["process_spider_output"])) == 1


def is_closing(crawler: Crawler) -> bool:
    """Scrapy sends no signal when it starts to close, only when it has finished."""
    slot = crawler.engine._slot  # noqa: SLF001
    return slot is None or slot.closing is not None


class InlineDelivery:
    """The spider middleware nearest the engine: requests go on, items are delivered here."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.starting: asyncio.Future[Request | None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """At Ctrl-C Scrapy cancels this, which must not happen halfway through a record."""
        requests = deliver(self._crawler, start)
        while True:
            self.starting = asyncio.ensure_future(anext(requests, None))
            if (request := await asyncio.shield(self.starting)) is None:
                return
            yield request

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for request in deliver(self._crawler, result, response):
            yield request


class LastCallProcessor(ItemPipelineManager):
    """At `spider_closed` the feeds are closing too, which is too late for a site's record."""

    async def close_spider_async(self) -> None:
        if self.crawler:
            delivery = self.crawler.get_spider_middleware(InlineDelivery)
            if delivery and delivery.starting:
                await asyncio.wait([delivery.starting])
            await self.crawler.signals.send_catch_log_async(last_call)
        await super().close_spider_async()


async def deliver(
    crawler: Crawler, output: AsyncIterator[Any], response: Response | None = None
) -> AsyncIterator[Request]:
    """Deliver the items among a spider's output, and yield its requests."""
    route = None
    async for thing in output:
        if isinstance(thing, Request):
            yield thing
        elif thing is not None:
            route = route or _Route(crawler, response)
            await route.send(thing if type(thing) is UrlBatch else [thing])


class _Handler(NamedTuple):
    """A pipeline or a signal receiver, with all its arguments but the first filled in."""

    one: Callable[[Any], Any]
    many: Callable[[list[UrlItem]], Any] | None = None


class _Route:
    """The pipelines and the signal receivers, looked up once for a response."""

    def __init__(self, crawler: Crawler, response: Response | None) -> None:
        self._crawler = crawler
        self._response = response
        self._turn_ends = monotonic() + _TURN_SECS
        self._scraped = self._receivers(signals.item_scraped)
        manager = crawler.engine.scraper.itemproc
        self._pipelines = [_Handler(manager.process_item_async)]
        if type(manager).process_item_async is ItemPipelineManager.process_item_async:
            needs_spider = manager._mw_methods_requiring_spider  # noqa: SLF001
            self._pipelines = [
                _Handler(partial(_call_with_spider, method, crawler))
                if method in needs_spider
                else _Handler(method, batch_twin(method))
                for method in filter(None, manager.methods["process_item"])
            ]

    async def send(self, items: list[Any]) -> None:
        # Signals about a failure carry the item as the spider made it.
        originals: dict[int, Any] = {}
        only_urls = type(items[0]) is UrlItem
        for pipeline in self._pipelines:
            if pipeline.many and only_urls:
                items = await self._process_together(pipeline.many, items)
            else:
                items = await self._process_singly(pipeline.one, items, originals)
                only_urls = all(type(item) is UrlItem for item in items)
            if not items:
                break
        await self._notify(self._scraped, items, only_urls=only_urls)
        await self._end_turn_if_due()

    async def _process_together(
        self, process: Callable[[list[UrlItem]], Drops], items: list[UrlItem]
    ) -> list[UrlItem]:
        try:
            drops = process(items)
        except Exception as error:  # noqa: BLE001
            await self._report_failure(items, error)
            return []
        for reason, dropped in drops.items():
            if dropped:
                await self._report_failure(dropped, reason())
                items = without(items, dropped)
        return items

    async def _process_singly(
        self, process: Callable[[Any], Any], items: list[Any], originals: dict[int, Any]
    ) -> list[Any]:
        results = []
        for item in items:
            try:
                result = process(item)
                if result is not item and inspect.isawaitable(result):
                    result = await ensure_awaitable(result)
            except Exception as error:  # noqa: BLE001
                await self._report_failure([originals.pop(id(item), item)], error)
            else:
                if result is not item:
                    originals[id(result)] = originals.pop(id(item), item)
                results.append(result)
            if monotonic() > self._turn_ends:
                await self._end_turn_if_due()
        return results

    async def _report_failure(self, items: list[Any], error: Exception) -> None:
        """Log what Scrapy would, and send the signal."""
        crawler, dropped = self._crawler, isinstance(error, DropItem)
        if not isinstance(error, QuietDrop):
            formatter = crawler.logformatter
            describe: Callable[..., Any] = formatter.dropped if dropped else formatter.item_error
            if entry := describe(items[0], error, self._response, crawler.spider):
                extra = {"spider": crawler.spider, "item": items[0]}
                logger.log(*logformatter_adapter(entry), extra=extra, exc_info=not dropped)
        if dropped:
            receivers = self._receivers(signals.item_dropped, exception=error)
        else:
            receivers = self._receivers(signals.item_error, failure=Failure())  # type: ignore[no-untyped-call]
        await self._notify(receivers, items, only_urls=type(items[0]) is UrlItem)

    async def _notify(
        self, receivers: list[_Handler], items: list[Any], *, only_urls: bool
    ) -> None:
        for one, many in receivers if items else ():
            receiver, arguments = (many, [items]) if many and only_urls else (one, items)
            for argument in arguments:
                try:
                    if (result := receiver(argument)) is not None:
                        await ensure_awaitable(result)
                except Exception:
                    logger.exception("Error caught on signal handler: %r", receiver)

    async def _end_turn_if_due(self) -> None:
        """Other sites, deadlines and Ctrl-C all need the event loop."""
        if monotonic() > self._turn_ends:
            await asyncio.sleep(0)
            self._turn_ends = monotonic() + _TURN_SECS

    def _receivers(self, signal: object, **more: object) -> list[_Handler]:
        crawler = self._crawler
        arguments = {"signal": signal, "sender": crawler, "spider": crawler.spider, **more}
        arguments["response"] = self._response
        return [
            _Handler(
                _bind(receiver, "item", arguments),
                (twin := batch_twin(receiver)) and _bind(twin, "items", arguments),
            )
            for receiver in liveReceivers(getAllReceivers(crawler, signal))
        ]


def _bind(receiver: Callable[..., Any], first: str, given: dict[str, Any]) -> Callable[[Any], Any]:
    """As in Scrapy, a receiver gets those arguments that it names."""
    receiver, code, skip = function(receiver)
    if not code.co_flags & inspect.CO_VARKEYWORDS:
        names = code.co_varnames[skip : code.co_argcount]
        given = {name: value for name, value in given.items() if name in names}
        if first not in names:
            return lambda _: receiver(**given)
    return lambda value: receiver(**{first: value}, **given)


def _call_with_spider(method: Callable[[Any, Any], Any], crawler: Crawler, item: Any) -> Any:
    return method(item, crawler.spider)

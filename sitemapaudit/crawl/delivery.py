"""Deliver records to the pipelines and the feeds in a plain loop, one at a time and in order.

Scrapy's own route costs many times what reading and checking a URL does, and lets one item
overtake another. Pipelines and signal receivers see no difference, except that `scraped` of the
log formatter is not called.

This is the only module that uses Scrapy's internals, and the reason its minor version is pinned.
"""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from time import monotonic
from typing import Any, Self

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

logger = logging.getLogger(__name__)

last_call = object()
"""A signal, sent when the engine has stopped and the pipelines and feeds are still open."""

_TURN_SECS = 0.002


class QuietDrop(DropItem):
    """A drop that is part of the job, and is counted instead of logged."""

    def __init__(self) -> None:
        super().__init__(type(self).__name__, log_level="DEBUG")


def is_closing(crawler: Crawler) -> bool:
    """Scrapy sends no signal when it starts to close, only when it has finished."""
    slot = crawler.engine._slot  # noqa: SLF001
    return slot is None or slot.closing is not None


class InlineDelivery:
    """The spider middleware nearest the engine: requests go on, items are delivered here."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for request in deliver(self._crawler, start):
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
            await self.crawler.signals.send_catch_log_async(last_call)
        await super().close_spider_async()


async def deliver(
    crawler: Crawler, output: AsyncIterator[Any], response: Response | None = None
) -> AsyncIterator[Request]:
    """Deliver the items among a spider's output, and yield its requests."""
    route = None
    turn_ends = monotonic() + _TURN_SECS
    async for item in output:
        kind = type(item)
        if issubclass(kind, Request):
            yield item
            continue
        if item is None:
            continue
        route = route or _Route(crawler, response)
        subject = item
        try:
            for process in route.pipelines:
                subject = process(subject)
                if type(subject) is not kind and inspect.isawaitable(subject):
                    subject = await ensure_awaitable(subject)
        except Exception as error:  # noqa: BLE001
            subject, receivers = item, route.after_failure(item, error)
        else:
            receivers = route.scraped
        for receiver in receivers:
            try:
                if (result := receiver(subject)) is not None:
                    await ensure_awaitable(result)
            except Exception:
                logger.exception("Error caught on signal handler: %r", receiver)
        if monotonic() > turn_ends:
            await asyncio.sleep(0)
            turn_ends = monotonic() + _TURN_SECS


_Receiver = Callable[[Any], Any]


class _Route:
    """The pipelines and the signal receivers, looked up once for a response."""

    def __init__(self, crawler: Crawler, response: Response | None) -> None:
        self._crawler = crawler
        self._context = {"sender": crawler, "response": response, "spider": crawler.spider}
        manager = crawler.engine.scraper.itemproc
        self.pipelines: list[_Receiver] = [manager.process_item_async]
        if type(manager).process_item_async is ItemPipelineManager.process_item_async:
            needs_spider = manager._mw_methods_requiring_spider  # noqa: SLF001
            self.pipelines = [
                _with_last(method, crawler.spider) if method in needs_spider else method
                for method in filter(None, manager.methods["process_item"])
            ]
        self.scraped = self._receivers(signals.item_scraped)
        self._quietly_dropped: dict[type, list[_Receiver]] = {}

    def after_failure(self, item: Any, error: Exception) -> list[_Receiver]:
        """Log what Scrapy would, and give the receivers that are to hear of it."""
        if isinstance(error, QuietDrop):
            if type(error) not in self._quietly_dropped:
                receivers = self._receivers(signals.item_dropped, exception=type(error)())
                self._quietly_dropped[type(error)] = receivers
            return self._quietly_dropped[type(error)]
        formatter, dropped = self._crawler.logformatter, isinstance(error, DropItem)
        describe: Callable[..., Any] = formatter.dropped if dropped else formatter.item_error
        if entry := describe(item, error, self._context["response"], self._context["spider"]):
            extra = {"spider": self._context["spider"], "item": item}
            logger.log(*logformatter_adapter(entry), extra=extra, exc_info=not dropped)
        if dropped:
            return self._receivers(signals.item_dropped, exception=error)
        return self._receivers(signals.item_error, failure=Failure())  # type: ignore[no-untyped-call]

    def _receivers(self, signal: object, **more: object) -> list[_Receiver]:
        arguments = {"signal": signal, **self._context, **more}
        receivers = liveReceivers(getAllReceivers(self._crawler, signal))
        return [_bind(receiver, arguments) for receiver in receivers]


def _bind(receiver: Callable[..., Any], arguments: dict[str, Any]) -> _Receiver:
    """A function of the item alone. As in Scrapy, a receiver gets the arguments that it names."""
    receiver, code, first = function(receiver)
    names = code.co_varnames[first : code.co_argcount]
    if not code.co_flags & inspect.CO_VARKEYWORDS:
        arguments = {name: value for name, value in arguments.items() if name in names}
        if "item" not in names:
            return lambda _: receiver(**arguments)
    if names[:1] != ("item",):
        return lambda item: receiver(item=item, **arguments)
    if names[1:] == tuple(arguments) and len(arguments) == 1:
        return _with_last(receiver, *arguments.values())
    return partial(receiver, **arguments) if arguments else receiver


def _with_last(method: Callable[[Any, Any], Any], argument: object) -> _Receiver:
    return lambda item: method(item, argument)

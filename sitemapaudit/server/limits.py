"""How often, and how many at once."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from sitemapaudit.errors import SitemapAuditError

_BUSY_RETRY_SECS = 5


class TooManyError(SitemapAuditError):
    def __init__(self, what: str, retry_after: float) -> None:
        self.retry_after = max(math.ceil(retry_after), 1)
        super().__init__(f"{what} Try again in {self.retry_after} s.")


class Window:
    """At most `calls` for each key within any `seconds`."""

    def __init__(self, calls: int, seconds: float, what: str) -> None:
        self._calls, self._seconds, self._what = calls, seconds, what
        self._times: dict[str, deque[float]] = {}

    def check(self, key: str, now: float) -> None:
        times = self._times.get(key, deque())
        if len(times) == self._calls and (wait := times[0] + self._seconds - now) > 0:
            raise TooManyError(self._what, wait)

    def count(self, key: str, now: float) -> None:
        times = self._times.pop(key, None) or deque(maxlen=self._calls)
        times.append(now)
        self._times[key] = times
        # Keys stand in the order of their last call, so the expired ones are in front.
        while self._times[oldest := next(iter(self._times))][-1] + self._seconds < now:
            del self._times[oldest]


class Limits:
    def __init__(self, at_once: int, rates: tuple[int, int] | None) -> None:
        """`rates` are the calls a minute for a client and the calls an hour for a site."""
        self._places = threading.BoundedSemaphore(at_once)
        self._lock = threading.Lock()
        self._windows = rates and (
            Window(rates[0], 60, "You have made too many calls."),
            Window(rates[1], 3600, "This site has been checked too often."),
        )

    @contextmanager
    def admit(self, client: str, site: str | None = None) -> Iterator[None]:
        """A call that is refused counts against nobody."""
        if not self._places.acquire(blocking=False):
            raise TooManyError("Too many checks are running.", _BUSY_RETRY_SECS)
        try:
            with self._lock:
                pairs = zip(self._windows or (), (client, site), strict=False)
                due, now = [(window, key) for window, key in pairs if key], monotonic()
                for window, key in due:
                    window.check(key, now)
                for window, key in due:
                    window.count(key, now)
            yield
        finally:
            self._places.release()

"""Let a site's stop cut short whatever its request is waiting for."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class SiteStoppedError(Exception):
    pass


class Interrupter:
    """A site has one request under way at most, so there is one wait to cut short."""

    def __init__(self) -> None:
        self._fired = False
        self._scope: asyncio.Timeout | None = None

    def fire(self) -> None:
        self._fired = True
        if self._scope and not self._scope.expired():
            self._scope.reschedule(0)

    @asynccontextmanager
    async def window(self) -> AsyncIterator[None]:
        if self._fired:
            raise SiteStoppedError
        try:
            async with asyncio.timeout(None) as self._scope:
                yield
        except TimeoutError:
            if self._fired:
                raise SiteStoppedError from None
            raise
        finally:
            self._scope = None

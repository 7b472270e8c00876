"""URL records travel in batches: each step has a fixed cost that one record does not repay."""

from collections.abc import Callable
from typing import Any, cast

from sitemapaudit.items import UrlItem

MAX_BATCH = 400


class UrlBatch(list[UrlItem]):
    """Consecutive records of one file."""


def without(items: list[UrlItem], dropped: list[UrlItem]) -> list[UrlItem]:
    """By identity, since a duplicate may equal the record that stays."""
    gone = set(map(id, dropped))
    return [item for item in items if id(item) not in gone] if gone else items


def batch_twin(method: Callable[..., Any]) -> Callable[..., Any] | None:
    """The `_batch` twin of one of the project's bound methods, unless a subclass overrides it.

    Other people's methods of such a name are their own business.
    """
    owner, name = getattr(method, "__self__", None), getattr(method, "__name__", "")
    for kind in type(owner).__mro__:
        if f"{name}_batch" in vars(kind) and kind.__module__.startswith("sitemapaudit."):
            return cast("Callable[..., Any]", vars(kind)[f"{name}_batch"].__get__(owner))
        if name in vars(kind):
            break
    return None

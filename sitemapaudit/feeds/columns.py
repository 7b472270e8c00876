"""A batch of URL records by column. Most columns hold the same value all the way down."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple

from sitemapaudit.items import UrlItem

Row = tuple[Any, ...]


def rows_of(items: list[UrlItem]) -> list[Row]:
    return list(map(astuple, items))


def columns_of(rows: list[Row]) -> dict[str, Sequence[Any]]:
    """Under their exported names. A column whose values are all the same has just one."""
    values = zip(*rows, strict=True)
    columns = zip(UrlItem.__struct_encode_fields__, map(_shortened, values), strict=True)
    return {"type": (UrlItem.type,), **dict(columns)}


def _shortened(values: Sequence[Any]) -> Sequence[Any]:
    same = values[0] == values[-1] and values.count(values[0]) == len(values)
    return values[:1] if same else values

"""The Arrow schema of the records, and groups of records as Arrow tables."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa
from msgspec import inspect

from sitemapaudit.dates import stamp
from sitemapaudit.feeds.columns import columns_of
from sitemapaudit.feeds.json import encode
from sitemapaudit.feeds.schema import column_types
from sitemapaudit.items import UrlItem

OTHER = "other"
"""In an image, video or news struct: JSON of the child elements that have no column."""

_Convert = Callable[[Any], Any]
_TIMESTAMP = pa.timestamp("ms", "UTC")
_EXTENSIONS = ("images", "videos", "news")
_PLAIN_ROW_BYTES = 250
_LEAST_BATCH = 300
_SCALARS = {
    inspect.StrType: pa.string(),
    inspect.LiteralType: pa.string(),
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
}


def _same(value: Any) -> Any:
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value).decode()


def _column(kind: inspect.Type) -> tuple[pa.DataType, _Convert]:
    """The Arrow type, and what turns a plain value that is not None into one that fits it."""
    match kind:
        case inspect.UnionType(types=types):
            return _column(next(t for t in types if not isinstance(t, inspect.NoneType)))
        case inspect.Metadata(extra_json_schema={"format": "date-time"}):
            return _TIMESTAMP, lambda v: datetime.fromisoformat(v) if isinstance(v, str) else v
        case inspect.ListType(item_type=item):
            arrow, convert = _column(item)
            return pa.list_(arrow), lambda values: [convert(value) for value in values]
        case inspect.DictType(value_type=item):
            arrow, convert = _column(item)
            return pa.map_(pa.string(), arrow), lambda m: [(k, convert(v)) for k, v in m.items()]
        case inspect.StructType(fields=fields) | inspect.TypedDictType(fields=fields):
            columns = {field.encode_name: _column(field.type) for field in fields}
            is_open = isinstance(kind, inspect.TypedDictType) and not fields[0].required
            return _struct(columns, is_open=is_open)
        case inspect.AnyType():
            return pa.string(), lambda value: encode(value).decode()
    return _SCALARS[type(kind)], _same


def _struct(
    columns: dict[str, tuple[pa.DataType, _Convert]], *, is_open: bool
) -> tuple[pa.DataType, _Convert]:
    def convert(values: dict[str, Any]) -> dict[str, Any]:
        row = {n: columns[n][1](v) for n, v in values.items() if n in columns and v is not None}
        if is_open and (rest := {n: v for n, v in values.items() if n not in columns}):
            row[OTHER] = _as_text(rest)
        return row

    fields = [(name, arrow) for name, (arrow, _) in columns.items()]
    return pa.struct(fields + [(OTHER, pa.string())] * is_open), convert


@cache
def _columns() -> dict[str, tuple[pa.DataType, _Convert]]:
    return {name: _column(kind) for name, kind in column_types().items()}


def _array(name: str, pieces: list[Sequence[Any]], sizes: tuple[int, ...]) -> pa.Array:
    """One column of URL records, from its piece in each batch."""
    arrow, convert = _columns()[name]
    plain = msgspec.to_builtins(list(chain.from_iterable(pieces)))
    if name in _EXTENSIONS:
        plain = [value and convert(value) for value in plain]
    array = pa.array(plain, pa.string() if arrow == _TIMESTAMP else arrow).cast(arrow)
    lengths = tuple(map(len, pieces))
    return array if lengths == sizes else array.take(_positions(lengths, sizes))


@lru_cache(maxsize=4)
def _positions(lengths: tuple[int, ...], sizes: tuple[int, ...]) -> pa.Array:
    """Where each row's value is, when a piece of one value stands for its whole batch."""
    positions: list[int] = []
    start = 0
    for length, size in zip(lengths, sizes, strict=True):
        positions += range(start, start + size) if length == size else [start] * size
        start += length
    return pa.array(positions, pa.int32())


class RowGroup:
    """Rows in their order of arrival.

    URL records are collected by column, which Arrow converts many times faster than rows.
    """

    def __init__(self, names: list[str]) -> None:
        self._columns = {name: _columns().get(name, (pa.string(), _as_text)) for name in names}
        self.schema = pa.schema([(name, arrow) for name, (arrow, _) in self._columns.items()])
        self._loose: list[UrlItem] = []
        self._batches: list[dict[str, Sequence[Any]]] = []
        self._sizes: list[int] = []
        self._url_count = 0
        self._rows: dict[int, dict[str, Any]] = {}
        self.size = 0
        """About the bytes that are held."""

    def add_urls(self, items: list[UrlItem]) -> None:
        self._loose += items
        if len(self._loose) >= _LEAST_BATCH:
            self._batch_loose()
        self._url_count += len(items)
        # A very long address or date is an issue, so only these can be large.
        others = [i for i in items if i.issues or i.images or i.videos or i.news or i.alternates]
        self.size += _PLAIN_ROW_BYTES * len(items) + 3 * len(encode(others))

    def add(self, values: dict[str, Any]) -> None:
        row = {
            name: convert(values[name])
            for name, (_, convert) in self._columns.items()
            if values.get(name) is not None
        }
        self._rows[self._url_count + len(self._rows)] = row
        self.size += 5 * len(encode(values))

    def table(self) -> pa.Table:
        table = pa.Table.from_pylist(list(self._rows.values()), self.schema)
        if self._url_count:
            urls = self._url_table()
            pieces: list[pa.Table] = []
            used = 0
            for number, position in enumerate(self._rows):
                pieces += urls.slice(used, position - number - used), table.slice(number, 1)
                used = position - number
            table = pa.concat_tables([*pieces, urls.slice(used)])
        return table

    def _batch_loose(self) -> None:
        if items := self._loose:
            self._batches.append(columns_of(items))
            self._sizes.append(len(items))
            self._loose = []

    def _url_table(self) -> pa.Table:
        self._batch_loose()
        columns = [
            _array(name, [batch[name] for batch in self._batches], tuple(self._sizes))
            if name in self._batches[0]
            else pa.nulls(self._url_count, arrow)
            for name, (arrow, _) in self._columns.items()
        ]
        return pa.Table.from_arrays(columns, schema=self.schema)


def exported_rows(table: pa.Table | pa.RecordBatch) -> list[dict[str, Any]]:
    """The way back: each row with the values that JSON would have."""
    rows: list[dict[str, Any]] = _as_exported(table.to_pylist(maps_as_pydicts="lossy"))
    for alert in (alert for row in rows for alert in row.get("alerts") or ()):
        for side in ("before", "after"):
            alert[side] = msgspec.json.decode(alert[side] or "null")
    return rows


def _as_exported(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_exported(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_exported, value))
    return stamp(value) if isinstance(value, datetime) else value

"""The Arrow schema of the records, and groups of records as Arrow tables."""

import io
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.json
from msgspec import inspect

from sitemapaudit.dates import stamp
from sitemapaudit.feeds.json import encode, encode_lines
from sitemapaudit.feeds.schema import column_types
from sitemapaudit.items import UrlItem

OTHER = "other"
"""In an image, video or news struct: JSON of the child elements that have no column."""

_Convert = Callable[[Any], Any]
_TIMESTAMP = pa.timestamp("ms", "UTC")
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


def _fitted(item: UrlItem) -> dict[str, Any]:
    values = item.to_dict()
    for name in ("images", "videos", "news"):
        values[name] = values[name] and _columns()[name][1](values[name])
    return values


class RowGroup:
    """Rows in their order of arrival.

    URL records are collected as JSON, which Arrow parses many times faster than it converts
    Python objects. The rest are converted, since that parser has no maps.
    """

    def __init__(self, names: list[str]) -> None:
        self._columns = {name: _columns().get(name, (pa.string(), _as_text)) for name in names}
        self.schema = pa.schema([(name, arrow) for name, (arrow, _) in self._columns.items()])
        url_columns = column_types(UrlItem)
        self._url_schema = pa.schema([field for field in self.schema if field.name in url_columns])
        self._lines: list[bytes] = []
        self._url_count = 0
        self._rows: dict[int, dict[str, Any]] = {}
        self.size = 0
        """About the bytes that are held."""

    def add_urls(self, items: list[UrlItem]) -> None:
        lines = encode_lines([_fitted(i) if i.images or i.videos or i.news else i for i in items])
        self._lines.append(lines)
        self._url_count += len(items)
        self.size += len(lines)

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
        if self._lines:
            urls = self._parse_urls()
            pieces: list[pa.Table] = []
            used = 0
            for number, position in enumerate(self._rows):
                pieces += urls.slice(used, position - number - used), table.slice(number, 1)
                used = position - number
            table = pa.concat_tables([*pieces, urls.slice(used)])
        return table

    def _parse_urls(self) -> pa.Table:
        data, count = b"".join(self._lines), self._url_count
        parsed = pyarrow.json.read_json(
            io.BytesIO(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(self._url_schema, unexpected_field_behavior="ignore"),
        )
        columns = [
            parsed[field.name] if field.name in parsed.schema.names else pa.nulls(count, field.type)
            for field in self.schema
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

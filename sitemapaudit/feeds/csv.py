"""CSV with fixed columns, JSON in nested cells, and no cell that a spreadsheet would run."""

import codecs
import csv
import io
from typing import Any

from sitemapaudit.feeds.json import encode
from sitemapaudit.feeds.rows import FixedColumnsExporter

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")  # noqa: RUF001


def cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        runs = value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)
        return f"'{value}" if runs else value
    return encode(value).decode()


class CsvExporter(FixedColumnsExporter):
    def __init__(self, file: Any, *, include_headers_line: bool = True, **kwargs: Any) -> None:
        kwargs.pop("join_multivalued", None)
        errors = kwargs.pop("errors", None) or "strict"
        super().__init__(file, **kwargs)
        self._include_headers = include_headers_line
        self._encoder = codecs.getincrementalencoder(self.encoding or "utf-8")(errors)
        self._line = io.StringIO()
        self._writer = csv.writer(self._line, **self._kwargs)

    def start_exporting(self) -> None:
        if _has_content(self.file):
            self._encoder.encode("")  # Gets any byte order mark out of the way.
        elif self._include_headers:
            self._write([cell(heading) for heading in self.columns.values()])

    def export_item(self, item: Any) -> None:
        values = self.values_of(item)
        self._write([cell(values.get(name)) for name in self.columns])

    def _write(self, cells: list[str]) -> None:
        self._writer.writerow(cells)
        self.file.write(self._encoder.encode(self._line.getvalue()))
        self._line.seek(0)
        self._line.truncate()


def _has_content(file: Any) -> bool:
    try:
        return bool(file.tell())
    except OSError:
        return False

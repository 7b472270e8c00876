"""Parquet with one declared, typed, nested schema, written a row group at a time."""

from typing import Any

from sitemapaudit.feeds.rows import FixedColumnsExporter
from sitemapaudit.items import UrlItem

_ROW_GROUP_BYTES = 8 * 1024 * 1024


class ParquetExporter(FixedColumnsExporter):
    def start_exporting(self) -> None:
        # Scrapy loads every exporter at the start of each run, and pyarrow is slow to import.
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        from sitemapaudit.feeds.arrow import Batch

        self._batch = Batch(list(self.columns))
        fields = [field.with_name(self.columns[field.name]) for field in self._batch.schema]
        options = {"compression": "zstd", **self._kwargs}
        self._writer = ParquetWriter(self.file, pa.schema(fields), **options)

    def export_item(self, item: Any) -> None:
        if type(item) is UrlItem:
            self._batch.add_url(item)
        else:
            self._batch.add(self.values_of(item))
        if self._batch.size >= _ROW_GROUP_BYTES:
            self._flush()

    def finish_exporting(self) -> None:
        try:
            if self._batch.size:
                self._flush()
        finally:
            self._writer.close()

    def _flush(self) -> None:
        self._writer.write_table(self._batch.take().rename_columns(list(self.columns.values())))

import csv
import io
import json

import pyarrow.parquet

from tests.support.crawling import crawl
from tests.support.documents import pages, site, urlset


def test_every_format_batches_state_and_the_summary(serve, tmp_path, s3):
    bucket, server = s3.bucket(), serve(site(*pages(25)))
    feeds = {f"s3://{bucket}/out.{form}": {} for form in ("jsonl", "json", "csv", "parquet")}
    feeds[f"s3://{bucket}/part-%(batch_id)d.parquet"] = {"batch_item_count": 20}
    options = {
        "onlyNew": True,
        "stateDir": f"s3://{bucket}/state",
        "summaryFile": f"s3://{bucket}/s.json",
    }
    crawl(tmp_path, [server], "-L", "INFO", settings=s3.settings | {"FEEDS": feeds}, **options)

    stored = s3.contents(bucket)
    rows = {
        k: pyarrow.parquet.read_table(io.BytesIO(v)).num_rows
        for k, v in stored.items()
        if "parquet" in k
    }
    assert rows == {"out.parquet": 26, "part-1.parquet": 20, "part-2.parquet": 6}
    assert len(stored["out.jsonl"].splitlines()) == len(json.loads(stored["out.json"])) == 26
    assert len(list(csv.DictReader(io.StringIO(stored["out.csv"].decode())))) == 26
    assert json.loads(stored["s.json"])["stateCommitted"] is True
    server.routes = site(*pages(26))
    assert crawl(tmp_path, [server], settings=s3.settings, **options).paths == ["/page/25"]


def test_a_missing_bucket_or_library_is_reported_before_the_crawl(serve, tmp_path, s3):
    server = serve(site("/a"))
    ended = crawl(tmp_path, [server], "-O", "s3://absent/out.jsonl", settings=s3.settings, expect=1)
    assert "NoSuchBucket" in ended.log
    (tmp_path / "boto3.py").write_text("raise ImportError")
    ended = crawl(tmp_path, [server], "-O", "s3://absent/out.jsonl", settings=s3.settings, expect=1)
    assert ("pip install boto3" in ended.log, server.log) == (True, [])


def test_a_failed_upload_is_exit_1_and_commits_no_state(serve, tmp_path, s3):
    bucket = s3.bucket()

    def delete_the_bucket(_):
        s3.client.delete_bucket(Bucket=bucket)
        return urlset("/a")

    server = serve(site() | {"/sitemap.xml": delete_the_bucket})
    feeds = ("-O", f"s3://{bucket}/out.jsonl", "-O", "out.jsonl")
    ended = crawl(
        tmp_path, [server], *feeds, settings=s3.settings, onlyNew=True, stateDir="state", expect=1
    )
    assert f"Not stored: s3://{bucket}/out.jsonl" in ended.log
    assert not (tmp_path / "state").exists()

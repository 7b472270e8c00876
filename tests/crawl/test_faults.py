"""Many faulty sites in one run. FAULTY_SITES=1000 is the full size."""

import json
import os
from collections import defaultdict

from tests.support.crawling import assert_reconciles, crawl
from tests.support.faults import LISTED, SOUND, faulty_site

SITES = int(os.environ.get("FAULTY_SITES", "36"))


def test_every_fault_is_named_and_nothing_leaks(serve, tmp_path):
    faults = [faulty_site(number) for number in range(SITES)]
    servers = [serve(fault.routes) for fault in faults]
    (temporary := tmp_path / "temporary").mkdir()
    ended = crawl(
        tmp_path,
        servers,
        env={"TMPDIR": str(temporary), "PYTHONWARNINGS": "always::ResourceWarning"},
        settings={"EXTENSIONS": {"tests.support.plugins.LeftOpen": 0}},
        patience=120 + SITES,
        checkLlmsTxt=False,
        timeoutSecs=1,
    )
    records = defaultdict(list)
    for record in ended.records:
        records[record["input"]].append(record)
    assert len(ended.sites) == len(records) == SITES

    wrong = []
    for fault, server in zip(faults, servers, strict=True):
        *urls, site = records[server.origin]
        assert_reconciles(site, urls)
        found = [site["status"], *(file["failure"] for file in site["sitemaps"])]
        enough = len(urls) >= SOUND if fault.failure else len(urls) == SOUND + LISTED
        if found != ["partial" if fault.failure else "ok", None, None, fault.failure] or not enough:
            wrong.append((fault.kind, found, len(urls)))
    assert not wrong, str(wrong)
    assert "Traceback" not in ended.log
    assert "ResourceWarning" not in ended.log
    assert json.loads((tmp_path / "left-open.json").read_text()) == []
    assert list(temporary.iterdir()) == []

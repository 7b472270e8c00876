"""Start the spider in a process of its own, from any folder."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any


def start_crawl(
    options: Mapping[str, Any],
    settings: Mapping[str, str],
    *,
    stdout: int | IO[bytes] | None,
    stderr: int | IO[bytes] | None,
) -> "subprocess.Popen[bytes]":
    """Options go by standard input: they can be long, and `ps` would show their secrets."""
    command = [sys.executable, "-P", "-m", "scrapy", "crawl", "sitemaps", "-a", "optionsFile=-"]
    command += [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        env=_environment(),
        start_new_session=True,  # Whoever started it passes Ctrl-C on, and only once.
    )
    assert process.stdin is not None
    with process.stdin:
        process.stdin.write(json.dumps(options).encode())
    return process


def _environment() -> dict[str, str]:
    """This very package and its settings, whatever Scrapy project the caller may be in."""
    environment = os.environ | {"SCRAPY_SETTINGS_MODULE": "sitemapaudit.settings"}
    root = Path(__file__).parent.parent
    if (root / "scrapy.cfg").is_file():
        paths = (str(root), os.environ.get("PYTHONPATH"))
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return environment

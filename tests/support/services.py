"""An S3 server and Scrapyd nodes, started on loopback from the project's own requirements."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import urllib.request
import uuid
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import boto3

from tests.support.crawling import ENVIRONMENT, ROOT
from tests.support.servers import wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def service(command, port, folder, env=ENVIRONMENT):
    with (folder / "service.log").open("wb") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdout=log, stderr=log, start_new_session=True
        )
    try:
        wait_until(lambda: listens(port) or process.poll() is not None)
        assert process.poll() is None, (folder / "service.log").read_text()
        yield process
    finally:
        kill_group(process)


class S3:
    def __init__(self, port):
        self.settings = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
        self.client = boto3.client(
            "s3",
            endpoint_url=self.settings["AWS_ENDPOINT_URL"],
            aws_access_key_id="dummy",
            aws_secret_access_key="dummy",
            region_name="us-east-1",
        )

    def bucket(self):
        name = uuid.uuid4().hex
        self.client.create_bucket(Bucket=name)
        return name

    def contents(self, bucket):
        listed = self.client.list_objects_v2(Bucket=bucket).get("Contents", [])
        return {
            o["Key"]: self.client.get_object(Bucket=bucket, Key=o["Key"])["Body"].read()
            for o in listed
        }


@contextmanager
def s3_server(folder):
    port = free_port()
    with service(
        [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], port, folder
    ):
        s3 = S3(port)
        yield s3
        s3.client.close()


def python_with_requirements_only(folder):
    """It sees the installed packages, but not the hook that installs the project itself."""
    venv.create(folder)
    own = sysconfig.get_path("purelib", vars={"base": folder, "platbase": folder})
    Path(own, "requirements.pth").write_text(sysconfig.get_path("purelib"))
    return str(folder / "bin/python")


def copy_of_checkout(target):
    """Building leaves files behind, so it is done in a copy."""
    for name in ("sitemapaudit", "pipelines"):
        shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "pyproject.toml", "scrapy.cfg", "README.md"):
        shutil.copy(ROOT / name, target)
    return target


CLEAN_ENVIRONMENT = {
    k: v for k, v in ENVIRONMENT.items() if k not in ("PYTHONPATH", "SCRAPY_SETTINGS_MODULE")
}


class Scrapyd:
    def __init__(self, port, process, folder):
        self.url, self.process, self.folder = f"http://127.0.0.1:{port}", process, folder

    def call(self, action, **form):
        query = urlencode({"project": "sitemapaudit", **form}, doseq=True)
        post = action in ("schedule", "cancel")
        url = f"{self.url}/{action}.json" + ("" if post else f"?{query}")
        with urllib.request.urlopen(url, query.encode() if post else None) as response:
            answer = json.load(response)
        assert answer["status"] == "ok", answer
        return answer

    def wait_for(self, job):
        """Gives the job's log."""
        wait_until(lambda: self.call("status", job=job)["currstate"] == "finished")
        return (self.folder / f"logs/sitemapaudit/sitemaps/{job}.log").read_text()


@contextmanager
def scrapyd(folder, python, checkout):
    """A node in an empty folder, with the project deployed by `scrapyd-deploy`."""
    port = free_port()
    (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\n")
    with service(
        [python, "-m", "scrapyd", "--pidfile="], port, folder, CLEAN_ENVIRONMENT
    ) as process:
        node = Scrapyd(port, process, folder)
        config = (ROOT / "scrapy.cfg").read_text().replace("http://localhost:6800", node.url)
        (checkout / "scrapy.cfg").write_text(config)
        deploy = Path(sys.executable).with_name("scrapyd-deploy")
        done = subprocess.run(
            [deploy],
            cwd=checkout,
            env=CLEAN_ENVIRONMENT,
            capture_output=True,
            text=True,
            check=False,
        )
        assert '"spiders": 1' in done.stdout, done.stdout + done.stderr
        yield node


@contextmanager
def web_server(folder, *arguments):
    """`sitemapaudit serve`. Its temporary files go to `folder`/tmp."""
    port = free_port()
    (folder / "tmp").mkdir()
    command = [sys.executable, "-m", "sitemapaudit", "serve", "--port", str(port), *arguments]
    with service(command, port, folder, ENVIRONMENT | {"TMPDIR": str(folder / "tmp")}):
        yield f"http://127.0.0.1:{port}"
    assert "Traceback" not in (folder / "service.log").read_text()

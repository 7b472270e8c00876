"""Keep count of all of a site's files, and keep the records of the first few hundred."""

from collections import Counter

from sitemapaudit.findings import Faults
from sitemapaudit.items import Failure, SitemapFile, Skipped
from sitemapaudit.rules import weight

MAX_RECORDS = 500
_RETRYABLE: frozenset[Failure | None] = frozenset(
    ("dns_error", "connection_error", "timeout", "rate_limited", "server_error", "truncated")
)


def is_retryable(failure: Failure | None) -> bool:
    return failure in _RETRYABLE


class FileLedger:
    def __init__(self) -> None:
        self.faults = Faults("sitemap")
        self.files_by_code: Counter[str] = Counter()
        self.failures: Counter[Failure] = Counter()
        self.skipped: Counter[Skipped] = Counter()
        self.judged = 0
        self.read = 0
        self.read_in_part = 0
        self.weight = 0.0
        self.urls_listed = 0
        self.refused = False
        """Some file was withheld from us, as opposed to missing or broken."""
        self.declared_failed = False
        self._judged: list[SitemapFile] = []
        self._skipped: list[SitemapFile] = []

    @property
    def listed(self) -> int:
        return self.judged + self.skipped.total()

    @property
    def records(self) -> list[SitemapFile]:
        """Files that were left out come last, so that they crowd out no other."""
        return (self._judged + self._skipped)[:MAX_RECORDS]

    def add(self, file: SitemapFile, faults: Faults) -> None:
        file.issues = faults.codes
        self.faults.absorb(faults)
        self.files_by_code.update(file.issues)
        self.judged += 1
        self.read += file.was_read
        self.read_in_part += file.was_read and file.failure is not None
        self.weight += weight("sitemap", file.issues)
        self.urls_listed += file.url_count
        if file.failure:
            self.failures[file.failure] += 1
        if len(self._judged) < MAX_RECORDS:
            self._judged.append(file)

    def skip(self, file: SitemapFile, why: Skipped) -> None:
        file.skipped = why
        self.skipped[why] += 1
        if len(self._skipped) < MAX_RECORDS:
            self._skipped.append(file)

"""Find the URLs that earlier runs delivered and that the site no longer lists."""

from collections.abc import Iterator

from sitemapaudit.batches import UrlBatch
from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.checks.status import reached_a_limit, status_of
from sitemapaudit.items import UrlItem


def removals(audit: SiteAudit, *, deliver: bool) -> Iterator[UrlBatch | None]:
    selection, totals = audit.selection, audit.totals
    if (memory := selection.memory) is None:
        return
    selection.settle()
    totals.new_urls, totals.updated_urls = totals.new_urls or 0, totals.updated_urls or 0
    if reason := _why_unknown(audit):
        audit.warnings.append(f"removedSinceLastRun is not known, because {reason}.")
        return
    totals.removed_since_last_run = 0
    for unlisted in memory.unlisted():
        totals.removed_since_last_run += len(unlisted)
        gone = unlisted
        if deliver:
            # Those that do not fit under a limit stay in the state, for a later run.
            due = [url for url in unlisted if url not in selection.resumed.urls]
            fits = selection.wanted.extract and not audit.halted
            gone = due[: int(min(max(selection.room, 0), len(due)))] if fits else []
            selection.removals += len(gone)
            selection.wanted.left_in_run -= len(gone)
        memory.forget(gone)
        if deliver and gone:
            yield UrlBatch(_removed(audit, url) for url in gone)
        yield None


def _why_unknown(audit: SiteAudit) -> str | None:
    if status_of(audit)[0] != "ok" or reached_a_limit(audit):
        return "the site was not read in full"
    if audit.selection.wanted.filters:
        return "a filter is set"
    if audit.selection.considered < audit.files.urls_listed - audit.totals.duplicates:
        return "a pipeline dropped URLs before they were compared"
    return None


def _removed(audit: SiteAudit, url: str) -> UrlItem:
    unknown = (None,) * 7
    return UrlItem(audit.site, audit.input, url, *unknown, audit.now, change="removed")

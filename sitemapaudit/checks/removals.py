"""Find the URLs that earlier runs delivered and that the site no longer lists."""

from collections.abc import Iterator

from sitemapaudit.batches import UrlBatch
from sitemapaudit.checks.site import SiteAudit
from sitemapaudit.checks.status import is_complete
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
        if selection.wanted.extract and not deliver:
            memory.forget(unlisted)
        elif selection.wanted.extract and not audit.halted:
            # Those that do not fit under a limit stay in the state, for a later run.
            due = [url for url in unlisted if url not in selection.resumed.urls]
            fitting = due[: int(min(max(selection.room, 0), len(due)))]
            if records := {url: _removed(audit, url) for url in fitting}:
                selection.removals += len(records)
                selection.wanted.left_in_run -= len(records)
                yield UrlBatch(records.values())
                dropped, selection.dropped_removals = set(map(id, selection.dropped_removals)), []
                memory.forget([url for url, item in records.items() if id(item) not in dropped])
        yield None


def _why_unknown(audit: SiteAudit) -> str | None:
    if not is_complete(audit):
        return "the site was not read in full"
    if audit.guessed_blindly:
        return "robots.txt was withheld and may declare other files"
    if audit.selection.wanted.filters:
        return "a filter is set"
    if audit.selection.considered < audit.files.urls_listed - audit.totals.duplicates:
        return "a pipeline dropped URLs before they were compared"
    return None


def _removed(audit: SiteAudit, url: str) -> UrlItem:
    unknown = (None,) * 7
    return UrlItem(audit.site, audit.input, url, *unknown, audit.now, change="removed")

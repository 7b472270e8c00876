"""Why the reading of a site ended early. Each value completes "Reading stopped because …"."""

from enum import Enum


class Stop(Enum):
    SITE_URL_LIMIT = "maxUrlsPerSite was reached"
    RUN_URL_LIMIT = "maxUrls was reached"
    SITE_DEADLINE = "maxSiteSecs ran out"
    RUN_DEADLINE = "maxRunSecs ran out"
    SHUTDOWN = "the run was told to end"
    STATE = "its stored state cannot be used"
    ERROR = "of an unexpected error, which the log shows"

    @property
    def is_limit(self) -> bool:
        """A limit on URLs ends the sitemaps only. Any other stop allows no more requests."""
        return self in (Stop.SITE_URL_LIMIT, Stop.RUN_URL_LIMIT)

"""The catalogue of codes: severity, weight, message, fix and source. The data is `rules.toml`."""

import tomllib
from collections.abc import Iterable
from importlib import resources
from typing import Literal

import msgspec

from sitemapaudit.items import Scope, Severity

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    severity: Severity
    weight: float
    source: Literal["protocol", "xml", "rfc9309", "rfc3986", "google", "llmstxt", "advice"]
    message: str
    fix: str
    in_index: bool = False
    """An index's entries get this URL check too, and it is then reported on the index."""


def _load() -> dict[Scope, dict[str, Rule]]:
    text = resources.files("sitemapaudit").joinpath("rules.toml").read_text(encoding="utf-8")
    catalogue = msgspec.convert(tomllib.loads(text), dict[Scope, dict[str, Rule]])
    catalogue["sitemap"] |= {code: rule for code, rule in catalogue["url"].items() if rule.in_index}
    return catalogue


CATALOGUE = _load()


def weight(scope: Scope, codes: Iterable[str]) -> float:
    """A record's weight: that of its heaviest code."""
    rules = CATALOGUE[scope]
    return max((rules[code].weight for code in codes if code in rules), default=0.0)

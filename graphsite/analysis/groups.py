"""Findings that share a cause or a URL pattern, so that a report can say each thing once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from graphsite.analysis.graph import SiteGraph
from graphsite.base import urls
from graphsite.model.finding import SEVERITIES, Finding

_LEAST = 3


@dataclass(frozen=True)
class Group:
    #: Of its most severe findings. Only a group with one cause has findings of several codes.
    code: str
    severity: str
    #: None for a group with one cause, whatever its URLs look like.
    pattern: str | None
    count: int
    message: str
    visits: float | None
    findings: tuple[Finding, ...] = field(repr=False)


def groups_of(graph: SiteGraph, findings: Iterable[Finding]) -> list[Group]:
    """Return the groups of three or more, by severity, then visits, then size. A finding is in one at most."""
    by_cause: dict[str | None, list[Finding]] = defaultdict(list)
    checks = graph.checks
    about_spelling = {code for code, check in checks.items() if check.concerns_spelling}
    for finding in findings:
        by_cause[_cause(graph, finding) if finding.code in about_spelling else None].append(finding)
    groups, by_pattern = [], defaultdict(list)
    for cause, members in by_cause.items():
        if cause and len(members) >= _LEAST:
            message = f"One cause: {cause}. Make the links, canonicals and sitemap agree with the host."
            groups.append(_group(members, None, message))
            continue
        for finding in members:
            if finding.url.startswith(("http://", "https://")) and finding.url.count("/") > 2:
                pattern = graph.site.pattern_of(finding.url.partition("#")[0])
                by_pattern[finding.code, finding.severity, pattern].append(finding)
    for (code, _, pattern), members in by_pattern.items():
        if len(members) >= _LEAST:
            check, first = checks.get(code), members[0].message
            is_shared = all(member.message == first for member in members)
            groups.append(_group(members, pattern, first if is_shared or not check or not check.why else check.why))
    return sorted(
        groups,
        key=lambda group: (
            -SEVERITIES.index(group.severity),
            -(group.visits or 0),
            -group.count,
            group.code,
            group.pattern or "",
        ),
    )


def _group(members: list[Finding], pattern: str | None, message: str) -> Group:
    worst = max(members, key=lambda finding: SEVERITIES.index(finding.severity))
    visits = {finding.url: finding.visits for finding in members if finding.visits is not None}
    return Group(
        worst.code,
        worst.severity,
        pattern,
        len(members),
        message,
        sum(visits.values()) if visits else None,
        tuple(members),
    )


def _cause(graph: SiteGraph, finding: Finding) -> str | None:
    asset = graph.get(finding.url)
    if asset is None:
        return None
    other = asset.final.url if asset.redirects else asset.raw("canonical")
    return _difference(asset.url, other) if other and other != asset.url else None


def _difference(url: str, other: str) -> str | None:
    """Name the one way in which two spellings of an address differ, if that is all."""
    origin, other_origin = urls.origin(url), urls.origin(other)
    path, other_path = url[len(origin) :], other[len(other_origin) :]
    if origin != other_origin:
        return "pages go by both {} and {}".format(*sorted((origin, other_origin))) if path == other_path else None
    if path.rstrip("/") == other_path.rstrip("/"):
        return "addresses are written both with and without a final slash"
    if _without_ending(path) == _without_ending(other_path):
        return "addresses are written both with and without .html"
    return "addresses are written in two letter cases" if path.lower() == other_path.lower() else None


def _without_ending(path: str) -> str:
    return path.removesuffix(".html").removesuffix("/index").rstrip("/")

"""A comparison of two crawls, as text or JSON."""

from collections.abc import Iterator
from itertools import groupby
from typing import TextIO

from graphsite.analysis.changes import Change, Diff
from graphsite.reports.data import finding_as_dict, source_as_dict, write_object
from graphsite.reports.text import Line, place, short, write_lines

FORMATS = {"text": (".txt",), "json": (".json",)}
_TITLES = {
    "added": "pages added",
    "gone": "pages gone",
    "status": "status changed",
    "canonical": "canonical changed",
    "indexable": "indexability changed",
    "depth": "click depth changed",
    "orphaned": "became orphans",
}
_BRIEF = 8


def write_diff(diff: Diff, format: str, out: TextIO, everything: bool) -> None:
    if format == "text":
        write_lines(_lines(diff, None if everything else _BRIEF), out)
        return
    head = {
        "complete": diff.complete,
        "incomplete_because": diff.incomplete_because,
        "new_findings": list(map(finding_as_dict, diff.new_findings)),
        "fixed_findings": list(map(finding_as_dict, diff.fixed_findings)),
    }
    changes = (one._asdict() | {"removed_links": list(map(source_as_dict, one.removed_links))} for one in diff.changes)
    write_object(out, head, "changes", changes)


def _lines(diff: Diff, most: int | None) -> Iterator[Line]:
    sections = [
        ("info", _TITLES[kind], list(map(_describe, changes)))
        for kind, changes in groupby(diff.changes, lambda change: change.kind)
    ]
    for style, title, findings in (
        ("error", "new findings", diff.new_findings),
        ("info", "fixed", diff.fixed_findings),
    ):
        if findings:
            sections.append(
                (style, title, [[f"  {found.severity} {found.code} {short(found.url)}"] for found in findings])
            )
    for style, title, items in sections:
        yield style, f"{title}: {len(items):,}"
        yield from (("", line) for item in items[:most] for line in item[:most])
        if most and len(items) > most:
            yield "faint", f"  and {len(items) - most:,} more; --all shows them"


def _describe(change: Change) -> list[str]:
    values = "" if change.kind in ("added", "gone", "orphaned") else f"  {change.old} -> {change.new}"
    return [f"  {short(change.url)}{values}", *(f"    lost its link in {place(link)}" for link in change.removed_links)]

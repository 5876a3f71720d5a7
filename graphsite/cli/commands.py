"""What each command does."""

import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any, cast

import graphsite
from graphsite.acceptance import Baseline, Ignored
from graphsite.cli import INTERRUPTED
from graphsite.cli.arguments import CRAWL_OPTIONS
from graphsite.errors import CrawlInterrupted, UsageError
from graphsite.options import CrawlOptions
from graphsite.report import Findings, Report
from graphsite.reports import text
from graphsite.reports.output import REPORT_FORMATS, appending, choose_format, text_output, write_report


def run(arguments: Namespace) -> int:
    logging.basicConfig(format="%(message)s")
    if arguments.command != "diff" and not arguments.target and not getattr(arguments, "from_list", None):
        raise UsageError(
            f"give a TARGET: a site's URL, a folder or a saved crawl (see graphsite {arguments.command} --help)"
        )
    _check_output(arguments)
    return _COMMANDS[arguments.command](arguments)


def _check_output(arguments: Namespace) -> None:
    """Better to fail now than after hours of crawling."""
    for output in filter(None, (getattr(arguments, name, None) for name in ("output", "save"))):
        if not os.path.isdir(os.path.dirname(os.path.normpath(output)) or "."):
            raise UsageError(f"cannot write {output}: no such folder")
        if os.path.isdir(output) and arguments.command != "export":
            raise UsageError(f"cannot write {output}: it is a folder")
    if output := getattr(arguments, "output", None):
        inputs = [getattr(arguments, name, None) for name in ("target", "save", "old", "new")]
        for given in filter(None, [*inputs, *(getattr(arguments, "known", None) or ())]):
            if os.path.realpath(given) == os.path.realpath(output):
                raise UsageError(f"-o would overwrite {given}")


def _options(arguments: Namespace) -> CrawlOptions:
    names = (option.replace("-", "_") for option in CRAWL_OPTIONS)
    return cast(CrawlOptions, {name: getattr(arguments, name) for name in names} | {"progress": sys.stderr.isatty()})


def _say(*lines: text.Line | str) -> None:
    text.write_lines((("", line) if isinstance(line, str) else line for line in lines), sys.stderr)


def _crawl_summary(graph: graphsite.AssetGraph) -> Iterator[text.Line]:
    return text.summary(Report(graph, Findings([]), ()))


def _audit(arguments: Namespace) -> int:
    from graphsite.api import built_in_registry

    only_orphans = arguments.command == "orphans"
    chosen = choose_format(arguments.format, arguments.output, REPORT_FORMATS)
    Ignored(arguments.ignore or (), built_in_registry().checks)  # like the baseline, tried before the crawl
    if arguments.baseline:
        Baseline(arguments.baseline)
    interrupted = False
    try:
        graph = graphsite.crawl(arguments.target, save=arguments.save, **_options(arguments))
    except CrawlInterrupted as interruption:
        # What was found so far is worth showing, but not worth replacing a whole report with.
        if arguments.output or not interruption.graph.pages:
            raise
        graph, interrupted = interruption.graph, True
    report = graphsite.audit(
        graph,
        only="orphan" if only_orphans else None,
        ignore=arguments.ignore,
        baseline=arguments.baseline,
        fail_on=arguments.fail_on or ("warning" if only_orphans else "error"),
    )
    if chosen == "text" and only_orphans and (arguments.output or not sys.stdout.isatty()):
        with text_output(arguments.output) as out:
            out.writelines(finding.url + "\n" for finding in report.new_findings)
    elif chosen == "text" and not arguments.output and not arguments.all:
        with text_output(None) as out:
            text.write_brief(report, out)
    else:
        write_report(report, arguments.output, chosen)
    _say(*text.summary(report))
    return INTERRUPTED if interrupted else report.exit_status


def _urls(arguments: Namespace) -> int:
    from graphsite.dates import is_ambiguous, parse_date
    from graphsite.reports.entries import FORMATS, write_entries

    chosen, since = choose_format(arguments.format, arguments.output, FORMATS), None
    if arguments.since is not None and (since := parse_date(arguments.since)) is None:
        fault = "could be day or month first" if is_ambiguous(arguments.since) else "is not a date"
        raise UsageError(f"--since {arguments.since} {fault}; write it as 2026-04-30")
    entries = graphsite.sitemap_entries(arguments.target, since=since, **_options(arguments))
    with text_output(arguments.output) as out:
        write_entries(entries, chosen, out)
    found = f"{text.plural(len(entries), 'URL')} in {text.plural(len(entries.sitemaps), 'sitemap')}."
    _say(found, *text.incomplete(entries.incomplete_because))
    return 0 if entries.complete else 3


def _sitemap(arguments: Namespace) -> int:
    from graphsite import publish

    files = {"xml_file": arguments.xml_file, "txt_file": arguments.txt_file}
    shaping = ("include_regex", "base_priority", "priority_increase")
    given: dict[str, Any] = {name: value for name in shaping if (value := getattr(arguments, name)) is not None}
    if arguments.from_list:
        if arguments.target or given:
            raise UsageError("--from-list takes the place of TARGET, --include-regex and the priority options")
        entries = publish.read_list(
            arguments.from_list, base_url=arguments.base_url, url_template=arguments.url_template
        )
        result = publish.write_sitemaps(entries, base_url=arguments.base_url, **files)
    elif arguments.url_template:
        raise UsageError("--url-template is for the ids in --from-list")
    else:
        try:
            result = publish.publish_crawl(arguments.target, **files, **given, **_options(arguments))
        except publish.IncompleteCrawlError as error:
            _say(f"graphsite: {error}")
            return 3
    _say(f"Wrote {text.plural(result.url_count, 'URL')} to {', '.join(map(str, result.files))}.")
    return 0


def _crawl(arguments: Namespace) -> int:
    if not arguments.save:
        raise UsageError("give --save FILE, to keep the crawl in")
    try:
        graph = graphsite.crawl(arguments.target, save=arguments.save, **_options(arguments))
    except CrawlInterrupted:
        _say(f"graphsite: interrupted; the same command resumes from {arguments.save}")
        return INTERRUPTED
    _say(*_crawl_summary(graph))
    return 0 if graph.complete else 3


def _diff(arguments: Namespace) -> int:
    from graphsite.reports.changes import FORMATS, write_diff

    chosen = choose_format(arguments.format, arguments.output, FORMATS)
    diff = graphsite.diff(arguments.old, arguments.new)
    with text_output(arguments.output) as out:
        write_diff(diff, chosen, out, everything=bool(arguments.all or arguments.output))
    new, fixed = text.plural(len(diff.new_findings), "new finding"), len(diff.fixed_findings)
    _say(
        f"{text.plural(len(diff.changes), 'change')}, {new}, {fixed:,} fixed.",
        *text.incomplete(diff.incomplete_because),
    )
    return diff.exit_status(arguments.fail_on or "error")


def _export(arguments: Namespace) -> int:
    from graphsite.reports.export import export, export_format

    chosen = export_format(arguments.format, arguments.output)
    graph = graphsite.crawl(arguments.target, **_options(arguments))
    files = export(graph, arguments.output, chosen)
    _say(*_crawl_summary(graph), *[f"Wrote {', '.join(files)}."] * bool(files))
    return 0 if graph.complete else 3


def _harvest(arguments: Namespace) -> int:
    if not arguments.save:
        raise UsageError("give --save FILE, to remember what has been harvested")
    harvest, count = graphsite.harvest(arguments.target, save=arguments.save, **_options(arguments)), 0
    with appending(arguments.output) as out:
        for record in harvest:
            print(json.dumps(record), file=out, flush=True)
            count += 1
    done = f"{harvest.listed:,} listed, {harvest.requested:,} requested, {text.plural(count, 'record')}."
    _say(done, *text.incomplete(harvest.incomplete_because))
    return 0 if harvest.complete else 3


_COMMANDS = {
    "audit": _audit,
    "orphans": _audit,
    "urls": _urls,
    "sitemap": _sitemap,
    "crawl": _crawl,
    "diff": _diff,
    "export": _export,
    "harvest": _harvest,
}

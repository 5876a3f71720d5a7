"""Every command, format and public call, on a small and a large site and on awkward shapes."""

import argparse
import shutil
import time

import graphsite
from benchmarks import sites
from benchmarks.measure import GRAPHSITE, WORK, expect, run
from graphsite.publish import publish_crawl

_SITE = "https://shop.example"
_SCRATCH = WORK / "wide"
_SHAPES = {"one-page-many-links": 100_000, "broken-everywhere": 100_000, "all-orphans": 100_000, "chain": 500}


def _calls(graph, report):
    """Each call finds the graph as the calls before it left it, so shared work counts for the first that needs it."""
    page, file = graph.pages[len(graph.pages) // 2], _SCRATCH / "site.db"
    calls = {
        "query by URL": lambda: graph.find_assets(url=page.url)[0],
        "query by type": lambda: len(graph.find_assets(type="Html")),
        "relations by type": lambda: len(graph.find_relations(type="HtmlAnchor")),
        "relations by target": lambda: list(graph.find_relations(target={"status": 404})),
        "incoming, first": lambda: list(page.incoming),
        "incoming, 1,000": lambda: [len(other.incoming) for other in graph.pages[-1000:]],
        "depth": lambda: page.depth,
        "pagerank": lambda: page.pagerank,
    }
    calls |= {f"check {code}": lambda code=code: graphsite.audit(graph, only=code) for code in report.codes}
    for extension in ("txt", "json", "csv", "xml", "html"):
        calls[f"report .{extension}"] = lambda extension=extension: report.write(_SCRATCH / f"report.{extension}")
    calls["report github"] = lambda: report.write(_SCRATCH / "report", "github")
    for name in ("graphml", "gexf", "csv", "parquet"):
        calls[f"export {name}"] = lambda name=name: graph.export(_SCRATCH / f"site.{name}")
    return calls | {
        "display": lambda: [shown._repr_html_() for shown in (graph, report, graph.find_relations())],
        "draw": graph.draw,
        "assets to_pandas": lambda: graph.find_assets().to_pandas(),
        "relations to_pandas": lambda: graph.find_relations().to_pandas(),
        "report to_pandas": report.to_pandas,
        "to_networkx": graph.to_networkx,
        "save": lambda: graph.save(file),
        "open": lambda: graphsite.open(file),
        "diff": lambda: graphsite.diff(graph, file),
        "publish": lambda: publish_crawl(graph, xml_file=_SCRATCH / "sitemap.xml"),
    }


def _timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def measure(folder):
    shutil.rmtree(_SCRATCH, ignore_errors=True)
    _SCRATCH.mkdir()
    times = {}
    times["crawl"], graph = _timed(lambda: graphsite.crawl(folder, base_url=_SITE))
    times["audit"], report = _timed(lambda: graphsite.audit(graph))
    expect("completeness", report.incomplete_because, [])
    graph.register()  # forgets what the audit worked out
    for name, call in _calls(graph, report).items():
        times[name] = _timed(call)[0]
    for command in ("audit", "orphans", "urls"):
        times[f"graphsite {command}"] = run([GRAPHSITE, command, folder, "--base-url", _SITE]).seconds
    return times


def known_log(gigabytes=1):
    site, log = sites.shop(_SITE, 1000), WORK / "access-large.log"
    pages = [page.url.removeprefix(_SITE) for page in graphsite.crawl(site.folder).pages]
    line = '192.0.2.7 - - [14/Mar/2026:10:30:00 +0000] "GET {} HTTP/1.1" 200 5120 "{}/" "Mozilla/5.0 ({})"\n'
    block = "".join(line.format(path, _SITE, "X11; Linux x86_64; " * 4) for path in pages)
    with log.open("w") as file:
        file.writelines(block for _ in range(int(gigabytes * 1e9) // len(block)))
    done = run([GRAPHSITE, "orphans", site.folder, "--known", log], with_memory=True)
    log.unlink()
    expect("the exit status", done.status, 1)
    print(f"--known on a log of {gigabytes} GB: {done.seconds:.1f} s, {done.megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks wide", description=__doc__)
    names = ["1000", "100000", "java", *_SHAPES, "log"]
    parser.add_argument("sites", nargs="*", default=names, help=f"a shop's number of pages, or {', '.join(names[2:])}")
    chosen, columns = parser.parse_args().sites, {}
    for name in chosen:
        if name in _SHAPES:
            columns[name] = measure(sites.awkward(name, _SHAPES[name]))
        elif name == "java":
            columns[name] = measure(sites.java_manual().folder)
        elif name != "log":
            columns[name] = measure(sites.shop(_SITE, int(name), page_bytes=0).folder)
    print(f"{'seconds':30}", *(f"{name[:11]:>11}" for name in columns))
    for row in next(iter(columns.values()), ()):
        print(f"{row:30}", *(f"{times[row]:11.3f}" for times in columns.values()))
    if "log" in chosen:
        known_log()

"""graphsite beside its peers: whole processes, default options, taking turns."""

import argparse
import json
import sys
from functools import partial
from statistics import median

from benchmarks import peer_tools, sites
from benchmarks.measure import ERRORS, GRAPHSITE, OUTPUT, expect, run
from benchmarks.servers import ACCESS_LOG, delayed, free_origin, nginx

_LATENCY, _CONNECTIONS = 0.05, 8
_ENOUGH_PAGES = 0.97


def race(options, ours, peers):
    """A first run of each warms the caches and takes its memory."""
    commands = {"graphsite": ours} | peers
    megabytes, times = {}, {}
    for name, command in commands.items():
        first = run(command, with_memory=True)
        said = [line for file in (ERRORS, OUTPUT) for line in file.read_text().splitlines() if line.strip()]
        if first.status not in (0, 1, 2) or any("Traceback" in line or "Node.js v" in line for line in said):
            print(f"  {name:25} did not run: {said[-1][:80]}")
        else:
            megabytes[name], times[name] = first.megabytes, []
    for _ in range(options.runs):
        for name, seconds in times.items():
            if sum(seconds) < 30:
                seconds.append(run(commands[name]).seconds)
    for name, seconds in times.items():
        ratio = f"{median(seconds) / median(times['graphsite']):5.1f}x" * (name != "graphsite")
        spread = f"({min(seconds):.2f} to {max(seconds):.2f})"
        print(f"  {name:25}{median(seconds):7.2f} s {spread:18}{megabytes[name]:6.0f} MB {ratio}", flush=True)
    return median(times["graphsite"])


def check_audit(target, answer):
    run([GRAPHSITE, "audit", target, "--format", "json"])
    report = json.loads(OUTPUT.read_text())
    expect("completeness", report["incomplete_because"], [])
    for code, paths in answer.items():
        found = [finding["url"] for finding in report["findings"] if finding["code"] == code]
        expect(code, sorted(found), sorted(report["root"] + path[1:] for path in paths))
    return report


def pages_read(command):
    """Return how many different pages the server's log shows that a command was sent."""
    ACCESS_LOG.write_text("")
    run(command)
    answers = (line.split(" ", 2) for line in ACCESS_LOG.read_text().splitlines())
    return len({path for status, _, path in answers if status == "200" and path.endswith(".html")})


def thorough(ours, peers):
    """Leave out the peers that stop early. They read no sitemap, so they may miss the few orphans."""
    wanted, kept = pages_read(ours), {}
    for name, command in peers.items():
        if (count := pages_read(command)) >= _ENOUGH_PAGES * wanted:
            kept[name] = command
        else:
            print(f"  {name:25} read {count:,} of {wanted:,} pages")
    return kept


def audit_over_http(make, options):
    origin = free_origin()
    site = make(origin)
    answer = site.answer | ({} if site.names_orphans else {"orphan": []})
    ours = [GRAPHSITE, "audit", origin]
    with nginx(origin, f"root {site.folder};", logged=True):
        check_audit(origin, answer)
        peers = thorough(ours, peer_tools.crawlers(origin, options.all_peers))
    with nginx(origin, f"root {site.folder};"):
        race(options, ours, peers)


def audit_folder(make, options):
    site = make("https://shop.example")
    check_audit(site.folder, site.answer)
    race(options, [GRAPHSITE, "audit", site.folder], peer_tools.folder_checkers(site.folder))


def list_urls(options, count=500_000):
    origin = free_origin()
    with nginx(origin, f"root {sites.sitemaps_only(origin, count)};"):
        expect("the exit status", run([GRAPHSITE, "urls", origin]).status, 0)
        expect("the number of URLs", len(set(OUTPUT.read_text().splitlines())), count)
        race(options, [GRAPHSITE, "urls", origin], peer_tools.sitemap_readers(origin, options.all_peers))


def with_latency(options):
    origin = free_origin()
    site = sites.shop(origin, 2000)
    with delayed(origin, site.folder, _LATENCY):
        requests = check_audit(origin, site.answer)["counts"]["assets"]
        seconds = race(options, [GRAPHSITE, "audit", origin], {})
    print(f"  {requests * _LATENCY / _CONNECTIONS / seconds:.0%} of the limit for {requests:,} requests")


def start_up(options):
    for command in ([GRAPHSITE, "--help"], [sys.executable, "-c", "import graphsite"]):
        print(f"  {command[-1]:25}{median(run(command).seconds for _ in range(4 * options.runs)):7.3f} s")


_SITES = {
    "python": lambda _: sites.python_manual(),
    "shop": lambda origin: sites.shop(origin, 5000),
    "postgresql": lambda _: sites.postgresql_manual(),
    "django": lambda _: sites.django_manual(),
    "java": lambda _: sites.java_manual(),
}
JOBS = {
    **{f"http-{name}": partial(audit_over_http, make) for name, make in _SITES.items()},
    **{f"folder-{name}": partial(audit_folder, _SITES[name]) for name in ("shop", "python", "django", "java")},
    "urls": list_urls,
    "latency": with_latency,
    "start-up": start_up,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--fastest-only", dest="all_peers", action="store_false", help="leave out the slower peers")
    options = parser.parse_args()
    peer_tools.install()
    for job in options.jobs:
        print(job, flush=True)
        JOBS[job](options)

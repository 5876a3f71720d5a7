"""A million pages crawled, saved, audited and reopened; and a refresh that downloads no page."""

import argparse
import json
import sys

from benchmarks import sites
from benchmarks.measure import GRAPHSITE, OUTPUT, WORK, expect, run
from benchmarks.servers import ACCESS_LOG, free_origin, nginx

_FILE = WORK / "scale.db"
_LOOK_UP = "import sys, graphsite; print(len(graphsite.open(sys.argv[1])[sys.argv[2]].inbound_links))"


def large(digits):
    origin, pages = free_origin(), 10**digits
    _FILE.unlink(missing_ok=True)
    with nginx(origin, sites.generated_by_nginx(digits)):
        audit = run([GRAPHSITE, "audit", origin, "--save", _FILE, "--format", "json"], with_memory=True)
    with OUTPUT.open() as report:
        head = json.loads(report.read(10_000).partition('"findings"')[0] + '"findings": []}')
    expect("the crawl", (audit.status, head["counts"]["pages"]), (0, pages + 1))
    print(
        f"{pages:,} pages, {head['counts']['relations']:,} links: {audit.seconds:.0f} s, "
        f"{audit.seconds / pages * 1e6:.0f} µs a page, {audit.megabytes:,.0f} MB; "
        f"the file has {_FILE.stat().st_size / 1e6:,.0f} MB"
    )
    reopened = run([sys.executable, "-c", _LOOK_UP, _FILE, f"/shop/12/item-{'3456'[: digits - 2]}"], with_memory=True)
    expect("the look-up", reopened.status, 0)
    links = int(OUTPUT.read_text())
    print(f"  reopened, with one page's {links} inbound links: {reopened.seconds:.1f} s, {reopened.megabytes:,.0f} MB")


def refresh():
    origin = free_origin()
    _FILE.unlink(missing_ok=True)
    with nginx(origin, f"root {sites.shop(origin, 5000).folder};", logged=True):
        for name in ("first crawl", "refresh"):
            ACCESS_LOG.write_text("")
            seconds = run([GRAPHSITE, "crawl", origin, "--save", _FILE]).seconds
            answers = [line.split() for line in ACCESS_LOG.read_text().splitlines()]
            bodies = sum(status == "200" and path.endswith(".html") for status, _, path in answers)
            total = sum(int(size) for _, size, _ in answers)
            print(f"{name}: {seconds:.1f} s, {bodies:,} page bodies, {total:,} bytes in all")
    expect("the page bodies of a refresh", bodies, 0)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks scale", description=__doc__)
    parser.add_argument("digits", nargs="*", type=int, default=[5, 6], help="a site has 10 to this power pages")
    options = parser.parse_args()
    refresh()
    for digits in options.digits:
        large(digits)
    _FILE.unlink()

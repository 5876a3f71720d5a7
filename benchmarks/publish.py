"""Time and peak memory of publishing a million entries: python -m benchmarks publish [CASE...]"""

import argparse
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from graphsite.publish import EntityCollector, SitemapEntry, SitemapGenerator, read_list, write_sitemaps

SITE = "https://shop.example"


def entries(count):
    """Every entry has its own path and time, so that no cache flatters the result."""
    start, step = datetime(2026, 1, 1, tzinfo=UTC), timedelta(seconds=1)
    for number in range(count):
        yield SitemapEntry(f"/products/stainless-steel-kettle-{number}", start + step * number, "weekly", 0.6)


def writer(folder, count, gzip=False):
    return partial(write_sitemaps, entries(count), xml_file=folder / "sitemap.xml", base_url=SITE, gzip=gzip)


def from_list(folder, count):
    table = folder / "pages.csv"
    with table.open("w") as file:
        file.write("url,lastmod,changefreq,priority\n")
        file.writelines(
            f"{SITE}{entry.path},{entry.lastmod:%Y-%m-%dT%H:%M:%SZ},weekly,0.6\n" for entry in entries(count)
        )
    return partial(write_sitemaps, read_list(table), xml_file=folder / "sitemap.xml")


def database(folder, count):
    connection = sqlite3.connect(folder / "shop.db")
    connection.execute("CREATE TABLE product (uuid INTEGER PRIMARY KEY, updated_at)")
    connection.execute("CREATE TABLE url_rewrite (entity_uuid, entity_type, request_path)")
    for number, entry in enumerate(entries(count)):
        connection.execute("INSERT INTO product VALUES (?, ?)", (number, f"{entry.lastmod:%Y-%m-%d %H:%M:%S}"))
        connection.execute("INSERT INTO url_rewrite VALUES (?, 'product', ?)", (number, entry.path))
    connection.commit()
    products = EntityCollector(connection, "products", "product", "product")
    return SitemapGenerator(SITE, folder, collectors=[products]).generate


CASES = {"xml": writer, "gzip": partial(writer, gzip=True), "list": from_list, "sqlite": database}


def measure(case, count):
    with tempfile.TemporaryDirectory() as folder:
        publish = CASES[case](Path(folder), count)
        start, cpu_start = time.perf_counter(), time.process_time()
        result = publish()
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{case:7}{result.url_count:>10,} URLs {seconds:5.1f} s ({cpu:.1f} s CPU) {peak / 1e6:5.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    parser.add_argument("--entries", type=int, default=1_000_000)
    options = parser.parse_args()
    if len(options.cases) == 1:
        measure(options.cases[0], options.entries)
        return
    for case in options.cases:  # a process for each, since peak memory never falls
        subprocess.run(
            [sys.executable, "-m", "benchmarks", "publish", case, f"--entries={options.entries}"], check=True
        )

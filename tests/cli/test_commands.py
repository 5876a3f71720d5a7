import csv
import json
import os
import pty
import socket
import subprocess
import sys
import time

import pytest

from tests.support import DEMO, GRAPHSITE, page, run_graphsite, urlset

SITE = "https://teashop.example"
ORPHANS = ["/gifts/", "/gifts/tasting-box.html", "/offers/spring-sale.html", "/teas/green/gyokuro.html"]


def test_piped_orphans_are_one_url_a_line():
    done = run_graphsite("orphans", DEMO)
    assert (done.returncode, done.stdout.split()) == (1, [SITE + path for path in [*ORPHANS, "/wholesale.html"]])
    assert f"address, {SITE}/, was taken from sitemap.xml" in done.stderr


def test_the_json_report(cli, serve):
    server = serve({"/": page("/gone"), "/sitemap.xml": urlset("/", "/spring"), "/spring": page()})
    report = json.loads(cli("audit", server.origin, "--format", "json").stdout)
    assert (report["root"], report["complete"], report["incomplete_because"]) == (server.origin + "/", True, [])
    assert report["counts"]["pages"] == 2
    broken, orphan = report["findings"]
    assert (broken["code"], broken["severity"], broken["url"]) == ("broken-link", "error", server.origin + "/gone")
    assert broken["sources"][0].items() >= {"url": server.origin + "/", "line": 2, "type": "HtmlAnchor"}.items()
    assert (orphan["reason"], orphan["confirmed"], orphan["sources"][0]["line"]) == ("unlinked", True, 3)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["audit"], 0),
        (["audit", "--fail-on", "warning"], 1),
        (["orphans"], 1),
        (["orphans", "--ignore", "orphan:/spring"], 0),
        (["audit", "--max-pages", 1], 3),
        (["urls"], 0),
    ],
)
def test_exit_status(cli, serve, arguments, status):
    server = serve({"/": page("/a"), "/a": page("/"), "/sitemap.xml": urlset("/", "/a", "/spring"), "/spring": page()})
    done = cli(*arguments, server.origin)
    assert done.returncode == status
    assert ("Incomplete" in done.stderr) == (status == 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "required"),
        (["audit"], "give a TARGET"),
        (["audit", "no/such/folder"], "no such file or folder"),
        (["audit", DEMO / "index.html"], "not a saved crawl"),
        (["audit", DEMO / "guides"], "no index.html"),
        (["audit", DEMO, "--extrenal"], "did you mean --external"),
        (["audit", DEMO, "--max-pages", "many"], "invalid int value"),
        (["audit", DEMO, "--format", "jsno"], "did you mean json"),
        (["audit", DEMO, "--header", "s3cret"], "Name: value"),
        (["audit", DEMO, "-o", "no/such/report.json"], "no such folder"),
        (["audit", DEMO, "--known", DEMO / "leaf.svg"], "no URLs"),
        (["urls", DEMO, "--since", "03/04/2026"], "day or month first"),
        (["crawl", DEMO], "--save"),
        (["sitemap", DEMO], "--xml-file"),
        (["diff", "old.db", "new.db"], "no such file"),
    ],
)
def test_wrong_usage_gets_one_clear_line(cli, arguments, words):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert words in done.stderr
    assert "s3cret" not in done.stderr


@pytest.mark.parametrize("command", ["audit", "urls"])
def test_a_site_that_cannot_be_reached(cli, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = cli(command, origin)
    assert (done.returncode, done.stderr) == (2, f"graphsite: cannot reach {origin}: Connection refused\n")


def test_urls_lists_each_once_and_fetches_no_page(cli, serve):
    server = serve({"/sitemap.xml": urlset("/b", "/a", "/b")})
    assert server.paths(cli("urls", server.origin).stdout.split()) == ["/b", "/a"]
    assert not {"/", "/a", "/b"} & set(server.requested)


def test_urls_of_a_local_file_since_a_date_with_every_field(cli):
    done = cli("urls", DEMO / "sitemap.xml", "--since", "2026-03-01", "--format", "csv")
    rows = [(row["url"], row["lastmod"], row["changefreq"]) for row in csv.DictReader(done.stdout.splitlines())]
    assert rows == [
        (f"{SITE}/blog/first-flush.html", "2026-04-02", ""),
        (f"{SITE}/offers/spring-sale.html", "2026-03-01", "yearly"),
    ]


def test_a_terminal_gets_a_progress_bar(serve):
    server = serve({"/": page("/slow"), "/slow": lambda _: time.sleep(1.5) or page("/")})
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([*GRAPHSITE, "audit", server.origin], stderr=theirs, env=environment, check=True, timeout=60)
    shown = os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    assert b"Crawling" in shown
    assert "Crawling" not in run_graphsite("audit", server.origin).stderr


@pytest.mark.parametrize(
    "program", ["import graphsite", "from graphsite.cli.arguments import parse; parse(['audit', 'x'])"]
)
def test_starting_imports_no_large_library(program):
    script = f"import sys; {program}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "graphsite" in loaded
    assert not {"requests", "networkx", "lxml", "numpy", "rich", "turbohtml"} & set(loaded)

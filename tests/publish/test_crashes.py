"""Runs are killed or interrupted at each of their writes in turn."""

import itertools
import os
import shutil
import subprocess
import sys

import pytest

from graphsite.publish import SitemapGenerator, StaticCollector, write_sitemaps
from tests.publish.reading import SITE, listed, pages, snapshot


def by_writer(folder, entries):
    write_sitemaps(entries, xml_file=folder / "sitemap.xml", base_url=SITE, max_urls=2)


def by_generator(folder, entries):
    collector = StaticCollector([entry.path for entry in entries])
    SitemapGenerator(SITE, folder, collectors=[collector], max_urls=2, clock=lambda: 0).generate()


def stop_at(step, patch, stop):
    """Call `stop` in place of the step-th call that changes the disk."""
    steps = itertools.count()

    def guarded(original):
        return lambda *arguments, **options: stop() if next(steps) == step else original(*arguments, **options)

    for name in ("replace", "unlink", "fsync"):
        patch.setattr(os, name, guarded(getattr(os, name)))


@pytest.mark.parametrize("publish", [by_writer, by_generator])
@pytest.mark.parametrize(("old", "new"), [(1, 5), (5, 1), (3, 7), (7, 3)])
@pytest.mark.parametrize("killed", [True, False], ids=["killed", "interrupted"])
def test_the_set_is_whole_at_every_point_and_the_next_run_mends_it(tmp_path, publish, old, new, killed):
    publish(tmp_path / "clean", pages(old, "old"))
    clean = snapshot(tmp_path / "clean")
    for step in itertools.count():
        folder = shutil.copytree(tmp_path / "clean", tmp_path / f"run-{step}")
        left = shutil.copytree(folder, tmp_path / f"left-{step}")

        def stop(folder=folder, left=left):
            for name in os.listdir(left):
                os.remove(left / name)
            shutil.copytree(folder, left, dirs_exist_ok=True)  # what a kill leaves: no handler has run
            raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch:
            stop_at(step, patch, stop)
            try:
                publish(folder, pages(new, "new"))
                break
            except KeyboardInterrupt:
                folder = left if killed else folder
        assert listed(folder / "sitemap.xml")
        publish(folder, pages(old, "old"))  # the old data again: its fingerprint must not be trusted
        assert snapshot(folder) == clean
    assert step > 5
    assert listed(folder / "sitemap.xml") == [SITE + entry.path for entry in pages(new, "new")]


def test_children_then_index_then_state_then_removals(tmp_path, monkeypatch):
    by_generator(tmp_path, pages(5))
    replace, seen = os.replace, []

    def record(draft, target):
        seen.append((target.name, (tmp_path / "sitemap-static-3.xml").exists()))
        replace(draft, target)

    monkeypatch.setattr(os, "replace", record)
    by_generator(tmp_path, pages(3))
    names = ["sitemap-static.xml", "sitemap-static-2.xml", "sitemap.xml", ".sitemap.xml.state"]
    assert seen == [(name, True) for name in names]
    assert sorted(snapshot(tmp_path)) == sorted(names)


ANOTHER_PROCESS = """
import os, sys
from graphsite.publish import SitemapGenerator, StaticCollector

replace = os.replace
def logged(draft, target):
    with open(sys.argv[1] + "/order", "a") as order:
        order.write(sys.argv[2])
    replace(draft, target)
os.replace = logged
collector = StaticCollector([f"/{sys.argv[2]}{number}" for number in range(40)])
print(flush=True)
input()
SitemapGenerator("https://example.com", sys.argv[1], collectors=[collector], max_urls=1).generate()
"""


def test_two_processes_take_turns(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [subprocess.Popen([sys.executable, "-c", ANOTHER_PROCESS, tmp_path, name], **pipes) for name in "ab"]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        os.write(run.stdin.fileno(), b"\n")
    for run in runs:
        run.communicate()
    assert (tmp_path / "order").read_text() in ("a" * 42 + "b" * 42, "b" * 42 + "a" * 42)

"""Reading in other processes gives the graph that reading in one does."""

import os
import signal
import subprocess
import threading
import time

import psutil
import pytest

import graphsite
from graphsite.base.child import Child, spare_cores
from graphsite.crawler import readers
from tests.support import GRAPHSITE, page, snapshot, urlset


@pytest.fixture
def site(serve):
    """Some pages, and their readings, are larger than any pipe."""
    paths = [f"/{number}" for number in range(60)]
    routes = {path: page(*paths[::7], f"{path}#x", "/gone", title=path) for path in paths}
    routes |= dict.fromkeys(paths[20::15], page(*paths[:2], body=f'<a href="/">{"long " * 500_000}</a>'))
    return serve(routes | {"/": page(*paths[:30]), "/sitemap.xml": urlset(*paths)})


@pytest.fixture
def children(monkeypatch, site):
    """The graph from one process; afterwards, a crawl has two more at once, whatever the machine."""
    monkeypatch.setattr(readers, "_MOST_CHILDREN", 0)
    alone, started = snapshot(graphsite.crawl(site.origin)), []

    class Ready(Child):
        def __init__(self):
            super().__init__()
            self.answers = 0
            started.append(self)

        def has_answer(self):
            while not self.answers and not super().has_answer():
                time.sleep(0.01)
            return super().has_answer()

        def receive(self):
            self.answers += 1
            return super().receive()

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3), raising=False)
    for name, value in {"_MOST_CHILDREN": 2, "_WORTH_STARTING": 0, "take_child": Ready}.items():
        monkeypatch.setattr(readers, name, value)
    return alone, started


def test_the_graph_is_the_same_and_no_process_is_left(site, children):
    alone, started = children
    assert snapshot(graphsite.crawl(site.origin)) == alone
    assert sum(child.answers for child in started) > 4
    assert all(child._process.poll() is not None for child in started)


def test_a_process_that_dies_costs_nothing(site, children):
    (alone, started), body = children, site.routes["/12"]
    site.routes["/12"] = lambda _: started[0]._process.kill() or body
    assert snapshot(graphsite.crawl(site.origin, concurrency=1)) == alone
    assert started[0].answers > 1


def test_a_batch_that_never_fills_is_read_while_a_slow_answer_is_awaited(site, children):
    """Only the page that waits in a batch links to the one that lets the slow answer go."""
    released = threading.Event()
    site.routes["/29"] = lambda _: page() if released.wait(20) else 500
    site.routes["/5"] = page("/release")
    site.routes["/release"] = lambda _: released.set() or page()
    assert graphsite.crawl(site.origin)["/29"].status == 200


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_the_process_that_a_command_starts_ahead_ends_with_it_in_silence(serve, ending):
    asked, done = threading.Event(), threading.Event()
    site = serve({"/": lambda _: asked.set() or (done.wait(20) and page())})
    with subprocess.Popen([*GRAPHSITE, "audit", site.origin], stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(20)
        assert len(psutil.Process(process.pid).children()) == min(spare_cores(), 1)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=20)[1]  # it ends once no process holds stderr
    done.set()

"""How often a suggested parent is a true one: cut the links to some pages of a manual, and audit it again."""

import posixpath
import random
import re
import shutil

import graphsite
from benchmarks import sites
from benchmarks.measure import WORK

_ROUNDS, _CUT = 10, 20
_HREF = re.compile(r'(?<=<a )([^>]*?)href="([^"#]*)[^"]*"')


def _cut_links(copy, file, lost):
    def cut(found):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(file), found[2])).lstrip("/")
        return found[1] if target in lost else found[0]

    (copy / file).write_text(_HREF.sub(cut, (copy / file).read_text()))


def measure(name, manual):
    whole, chance, copy = graphsite.crawl(manual), random.Random(1), WORK / "cut-manual"
    pages = [page for page in whole.pages if page.depth and not page.file.endswith("index.html")]
    hits = dict.fromkeys(["the first suggestion", "any of the three", "the folder's index"], 0)
    for _ in range(_ROUNDS):
        lost = {page.file: page for page in chance.sample(pages, _CUT)}
        parents = {file: {link.source.file for link in page.inbound_links} - {file} for file, page in lost.items()}
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(manual, copy, ignore_dangling_symlinks=True)
        for file in set().union(*parents.values()):
            _cut_links(copy, file, lost)
        graph = graphsite.crawl(copy)
        orphans = {graph[orphan.url].file: orphan for orphan in graphsite.find_orphans(graph)}
        for file in lost:
            suggested = [graph[url].file for url in orphans[file].link_from]
            index = posixpath.join(posixpath.dirname(file), "index.html")
            for method, guesses in zip(hits, [suggested[:1], suggested, [index]], strict=True):
                hits[method] += not parents[file].isdisjoint(guesses)
    shares = ", ".join(f"{method} {count / _ROUNDS / _CUT:.0%}" for method, count in hits.items())
    print(f"{name}, {_ROUNDS * _CUT} orphans; a true former parent is {shares}")


def main():
    measure("Python manual", sites.python_manual().folder)
    measure("PostgreSQL manual", sites.postgresql_manual().folder)

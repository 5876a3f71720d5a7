"""Depth, PageRank and islands on random sites, against networkx."""

from itertools import pairwise

import networkx as nx
import pytest

import graphsite
from tests.support import page, redirect, urlset

SITE = "https://example.com/"


def url(node):
    return SITE + (f"{node}.html" if node else "")


@pytest.fixture(params=range(8))
def site(request, folder):
    network = nx.gnp_random_graph(40, 0.02 + 0.008 * request.param, seed=request.param, directed=True)
    network.add_edge(0, 1)
    files = {f"{node or 'index'}.html": page(*map(url, network[node])) for node in network}
    files["sitemap.xml"] = urlset(*map(url, network))
    return nx.relabel_nodes(network, url), graphsite.crawl(folder(files), base_url=SITE)


def test_depth_and_paths(site):
    network, graph = site
    depths = nx.single_source_shortest_path_length(network, SITE)
    assert {asset.url: asset.depth for asset in graph.pages} == {node: depths.get(node) for node in network}
    for node, depth in depths.items():
        path = [asset.url for asset in graph[node].shortest_path]
        assert (path[0], path[-1], len(path)) == (SITE, node, depth + 1)
        assert all(network.has_edge(*step) for step in pairwise(path))


def test_pagerank(site):
    network, graph = site
    wanted = nx.pagerank(network, tol=1e-12, max_iter=500)
    assert {asset.url: asset.pagerank for asset in graph.pages} == pytest.approx(wanted, abs=1e-7)


def test_islands_need_the_fewest_links(site):
    network, graph = site
    unreached = set(network) - nx.descendants(network, SITE) - {SITE}
    assert {orphan.url for orphan in graphsite.find_orphans(graph)} == unreached
    lost, islands = network.subgraph(unreached), graphsite.find_islands(graph)
    groups = [sorted(group) for group in nx.weakly_connected_components(lost) if len(group) > 1]
    assert sorted(list(island.pages) for island in islands) == sorted(groups)
    for island in islands:
        assert set(island.pages) == set(island.link_to).union(*(nx.descendants(lost, to) for to in island.link_to))
        entrances = [degree for _, degree in nx.condensation(lost.subgraph(island.pages)).in_degree].count(0)
        assert len(island.link_to) == entrances


def test_a_redirect_costs_no_click_and_passes_links_on(serve):
    server = serve({"/": page(body='<a href="/old">Our  prices</a>'), "/old": redirect("/new"), "/new": page("/")})
    new = graphsite.crawl(server.origin)["/new"]
    assert (new.depth, server.paths(new.shortest_path)) == (1, ["/", "/old", "/new"])
    assert [link.text for link in new.inbound_links] == ["Our prices"]
    assert [link.href for link in new.outbound_links] == ["/"]
    assert new.pagerank == pytest.approx(0.5)

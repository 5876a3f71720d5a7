"""Read published files back with nothing but lxml."""

import gzip
from urllib.parse import unquote

from lxml import etree

from graphsite.publish import SitemapEntry

SITE = "https://example.com"
NAMESPACE = "{http://www.sitemaps.org/schemas/sitemap/0.9}"


def pages(count, prefix="p"):
    return [SitemapEntry(f"/{prefix}{number}") for number in range(count)]


def parse(file):
    content = file.read_bytes()
    return etree.fromstring(gzip.decompress(content) if file.suffix == ".gz" else content)


def values(file, tag="loc"):
    return [entry.findtext(NAMESPACE + tag) for entry in parse(file)]


def listed(file):
    """Every page URL below a sitemap or index. A missing or broken child raises."""
    if ".txt" in file.suffixes:
        return file.read_text().splitlines()
    if parse(file).tag == NAMESPACE + "urlset":
        return values(file)
    return [url for child in values(file) for url in listed(file.with_name(unquote(child.rpartition("/")[2])))]


def alternates(file):
    return [{link.get("hreflang"): link.get("href") for link in entry.iterfind("{*}link")} for entry in parse(file)]


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


class Listed:
    """A collector of given entries, without a fingerprint."""

    def __init__(self, name, entries):
        self.name, self.entries = name, entries

    def collect(self):
        return self.entries

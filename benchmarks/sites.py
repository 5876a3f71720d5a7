"""The sites that are measured, each with the answer that graphsite must give for it."""

import gzip
import random
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import WORK

_WORDS = """steel kettle teapot ceramic glass linen oak bamboo copper enamel mug bowl tray spoon filter grinder
warm bright small large handmade classic everyday durable light heavy set pair with for and the of in""".split()  # noqa: SIM905
_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"


class Site(NamedTuple):
    folder: Path
    #: The paths of its findings with the codes orphan, broken-link and broken-fragment.
    answer: dict
    #: Whether a sitemap or a <link> names its orphans, so that a crawl over HTTP finds them.
    names_orphans: bool = True


def _installed(package, folder):
    if not Path(folder).is_dir():
        subprocess.run(["apt-get", "install", "--yes", package], check=True)
    return Path(folder)


def python_manual():
    orphans = ["_setuptools_disclaimer", "packageindex", "uploading"]
    answer = {
        "orphan": [*(f"/distutils/{name}.html" for name in orphans), "/includes/wasm-notavail.html"],
        "broken-link": ["/whatsnew/changelog.html"],
        "broken-fragment": ["/glossary.html#index-19", "/glossary.html#index-20"],
    }
    return Site(_installed("python3.11-doc", "/usr/share/doc/python3.11/html"), answer, names_orphans=False)


def postgresql_manual():
    answer = {"orphan": [], "broken-link": [], "broken-fragment": []}
    return Site(_installed("postgresql-doc-15", "/usr/share/doc/postgresql-doc-15/html"), answer)


def django_manual():
    return Site(_installed("python-django-doc", "/usr/share/doc/python-django-doc/html"), {"orphan": ["/search.html"]})


def java_manual():
    folder = _installed("openjdk-17-doc", "/usr/share/doc/openjdk-17-doc/api").resolve()
    return Site(folder, {})


def _emptied(name):
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def _write(folder, path, text):
    file = folder / (path[1:] + "index.html" * path.endswith("/"))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def write_sitemaps(folder, origin, paths):
    """List the paths in gzipped sitemaps of 50,000, with an index that robots.txt names."""
    names = []
    for start in range(0, len(paths), 50_000):
        rows = (
            f"<url><loc>{origin}{path}</loc><lastmod>2026-{number % 12 + 1:02}-{number % 28 + 1:02}</lastmod>"
            f"<changefreq>weekly</changefreq><priority>0.{number % 9 + 1}</priority></url>\n"
            for number, path in enumerate(paths[start : start + 50_000])
        )
        names.append(f"sitemap-{len(names)}.xml.gz")
        text = f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="{_NAMESPACE}">\n{"".join(rows)}</urlset>\n'
        (folder / names[-1]).write_bytes(gzip.compress(text.encode(), 6))
    children = "".join(f"<sitemap><loc>{origin}/{name}</loc></sitemap>\n" for name in names)
    _write(folder, "/sitemap.xml", f'<sitemapindex xmlns="{_NAMESPACE}">\n{children}</sitemapindex>\n')
    _write(folder, "/robots.txt", f"User-agent: *\nDisallow: /basket\nSitemap: {origin}/sitemap.xml\n")


def sitemaps_only(origin, count):
    folder = _emptied("sitemaps")
    write_sitemaps(folder, origin, [f"/products/{_WORDS[n % 16]}-{_WORDS[n % 13]}-{n}" for n in range(count)])
    _write(folder, "/", "<title>Home</title>")
    return folder


def shop(origin, pages, page_bytes=33_000):
    """Each page has 90 links: 50 in the menus that all share, 3 to its own parts, and 37 to products."""
    folder, chance = _emptied(f"shop-{pages}"), random.Random(pages)
    sections = [f"/{_WORDS[number % 16]}-{number}/" for number in range(49)]
    orphans = [f"/offers/sale-{number}.html" for number in range(10)]
    products = [f"{sections[number % 49]}item-{number}.html" for number in range(pages - 60)]
    names = {path: " ".join(chance.sample(_WORDS, 3)).capitalize() for path in ["/", *sections, *orphans, *products]}
    menu = "".join(f'<li class="menu-item"><a href="{path}">{names[path]}</a></li>\n' for path in ["/", *sections])
    prose = [f'<p class="copy">{" ".join(chance.choices(_WORDS, k=70))}.</p>\n' for _ in range(500)]
    faults = {products[7]: "/gone.html", products[11]: products[0] + "#nowhere"}
    for number, (path, name) in enumerate(names.items()):
        # The first 10 make a tree that reaches every product; the rest are anywhere in the shop.
        related = products[10 * number : 10 * number + 10] if path not in orphans else []
        related += products[500:600] * (path == "/")
        related += chance.sample(products, max(0, 37 - len(related)))
        cards = "".join(
            f'<div class="card"><a class="card-link" href="{other}{"#reviews" * (place % 9 == 0)}">{names[other]}</a>'
            f'<span class="price">{len(other) + place}.99</span></div>\n'
            for place, other in enumerate(related)
        )
        parts = "".join(
            f'<a href="#{part}">{part}</a> <h2 id="{part}">{part}</h2>\n' for part in ("about", "care", "reviews")
        )
        top = (
            f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{name} {number}</title>\n'
            f'<link rel="canonical" href="{origin}{path}"><link rel="stylesheet" href="/shop.css">\n'
            f'<script src="/shop.js"></script></head>\n<body><nav><ul>\n{menu}</ul></nav>\n<h1>{name}</h1>\n{parts}'
            f"{cards}" + (f'<a href="{faults[path]}">More</a>\n' if path in faults else "")
        )
        filling = chance.choices(prose, k=max(0, page_bytes - len(top)) // len(prose[0]))
        _write(folder, path, f"{top}{''.join(filling)}</body></html>\n")
    _write(folder, "/shop.css", "body { margin: 0 }")
    _write(folder, "/shop.js", "// none")
    write_sitemaps(folder, origin, list(names))
    answer = {"orphan": orphans, "broken-link": ["/gone.html"], "broken-fragment": [faults[products[11]]]}
    return Site(folder, answer)


def awkward(name, size):
    """A folder in one of the shapes that make slow code show."""
    folder = _emptied(name)
    paths = ["/", *(f"/{number // 1000}/{number}.html" for number in range(1, size))]

    def write(path, hrefs):
        _write(folder, path, f"<title>Page {path}</title>" + "".join(f'\n<a href="{href}">On</a>' for href in hrefs))

    if name == "one-page-many-links":
        write("/", paths)
    for number, path in enumerate(paths * (name != "one-page-many-links")):
        tree = paths[10 * number + 1 : 10 * number + 11]
        shapes = {
            "broken-everywhere": [*tree, "/gone.html", f"/gone-{number}.html"],
            "all-orphans": ["/", paths[number - 1]] * bool(number),
            "chain": paths[number + 1 : number + 2],
        }
        write(path, shapes[name])
    return folder


def generated_by_nginx(digits):
    """Return nginx's directives for 10**digits pages of 50 links, made from their addresses and not from files."""
    own = [f"${{d{place}}}" for place in range(digits)]
    chance = random.Random(digits)
    # Shifting each digit in reaches every page; the other links are shuffles, and a menu.
    targets = [[*own[1:], str(digit)] for digit in range(10)] + [chance.sample(own, digits) for _ in range(20)]
    targets += [list(f"{number:0{digits}}") for number in range(20)]
    links = "".join(
        f"<a href='/shop/{''.join(to[:2])}/item-{''.join(to[2:])}'>Item {''.join(to[-3:])}</a>\\n" for to in targets
    )
    captures = [f"(?<d{place}>[0-9])" for place in range(digits)]
    pattern = f'"^/shop/{"".join(captures[:2])}/item-{"".join(captures[2:])}$"'
    return f"""default_type text/html;
        location = / {{ return 200 "<a href='/shop/00/item-{"0" * (digits - 2)}'>Shop</a>"; }}
        location ~ {pattern} {{ return 200 "<title>Item {"".join(own)}</title>\\n{links}"; }}
        location / {{ return 404; }}"""

import json

import pytest

from tests.support import DEMO, page


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "graphsite.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_come_from_the_file_and_the_command_line_wins(cli, settings, encoding):
    text = f"target = '{DEMO}'\nignore = ['broken-link']\n[audit]\nfail_on = 'never'\nformat = 'json'\n"
    settings.write_text(text, encoding=encoding, newline="\r\n")
    done = cli("audit", "--ignore", "orphan")
    codes = {finding["code"] for finding in json.loads(done.stdout)["findings"]}
    assert (done.returncode, codes) == (0, {"broken-fragment", "not-in-sitemap", "redirected-link"})
    assert cli("audit", "--fail-on", "error").returncode == 1
    assert cli("orphans").stdout.startswith("https://")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max-page = 3", "did you mean max-pages"),
        ("max-pages = 'three'", "whole number"),
        ("external = 'yes'", "true or false"),
        ("[audit]\nsince = 2026-01-01", "unknown option of audit"),
        ("ignore = [", "not valid TOML"),
    ],
)
def test_a_bad_file_is_named(cli, settings, text, words):
    settings.write_text(text)
    done = cli("audit", DEMO)
    assert (done.returncode, done.stderr.startswith("graphsite: graphsite.toml: ")) == (2, True)
    assert words in done.stderr


def test_the_files_headers_go_only_to_the_files_target(cli, settings, serve):
    own, other = serve({"/": page()}), serve({"/": page()})
    settings.write_text(f"target = '{own.origin}'\nheader = {{ X-Key = 's3cret' }}")
    cli("audit"), cli("audit", other.origin)
    assert [{headers["X-Key"] for _, headers in site.requests} for site in (own, other)] == [{"s3cret"}, {None}]


def test_reading_one_saved_crawl_does_not_overwrite_another(cli, settings):
    cli("crawl", DEMO, "--save", "monday.db")
    settings.write_text("save = 'today.db'")
    assert cli("audit", "monday.db").returncode == 1
    assert not (settings.parent / "today.db").exists()

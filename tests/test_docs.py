"""The docs' examples are run, and their links are followed."""

import re
import shlex
import shutil

import pytest

from tests.support import ROOT, demo_routes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a database and a service, and are run beside the tests of publishing.
RUN_ELSEWHERE = ("publishing.md", "known-pages.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def having(language, *but):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language) and page.name not in but]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "testdata", tmp_path / "testdata")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", having("python", *RUN_ELSEWHERE))
def test_python_examples(page, clone, serve):
    server = serve(demo_routes())
    names = {"site_url": server.origin}
    for example in blocks(page, "python"):
        exec(compile(example, page.name, "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", having("sh", "README.md"))
def test_shell_examples(page, clone, cli):
    commands = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    for program, *arguments in filter(None, commands):
        assert program == "graphsite"
        assert not any("://" in argument for argument in arguments[:2]), "an example that is run must stay local"
        done = cli(*arguments)
        assert done.returncode in (0, 1), done.stderr


def test_the_settings_example(clone, cli):
    (clone / "graphsite.toml").write_text(*blocks(ROOT / "docs/cli.md", "toml"))
    assert "1 ignored" in cli("audit").stderr


def test_the_readme_shows_what_the_demo_prints(clone, cli):
    (shown,) = blocks(ROOT / "README.md", "text")
    printed = cli("audit", "testdata/demo").stdout.splitlines()
    assert [line for line in shown.splitlines() if line.strip() not in ("", "...") and line not in printed] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = [block.strip() for block in blocks(ROOT / "README.md", "sh") if "tox" in block]
    assert command in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
    for name, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if fragment:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert fragment in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

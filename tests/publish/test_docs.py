import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["publishing.md", "known-pages.md"])
def test_the_examples_run(page, sqlite, service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)
    names = {"connection": sqlite, "service_url": service.url}
    for example in examples:
        exec(compile(example, page, "exec"), names)
    assert any(tmp_path.iterdir())

"""Text that a site could use against whoever reads a report on it."""

from html import escape

from tests.support import page, urlset

SCRIPT = '</script></title></text><script>window.hacked=1</script><img src=x onerror="window.hacked=1"><!--'
FORMULA = "=cmd|' /C calc'!A0"
TERMINAL = "\x1b[2J\x1b]0;owned\x07\u202e\x01\ufffe"
WORKFLOW = "::error::owned ##[error]owned ##vso[task.complete]"
TEXTS = [SCRIPT, FORMULA, TERMINAL, WORKFLOW, "{{ 7 * 191 }} ]]> &amp;"]
#: Not a valid address, so a finding shows it as it is written.
INVALID_HREF = 'http://[\n::error::owned\x1b[31m"><script>window.hacked=1</script>'


def hostile_routes():
    """Each text is an anchor's text, a fragment, a path, and the title of a reached page and of an orphan."""
    links = "".join(
        f'\n<a href="/gone{number}/{escape(text)}">{escape(text)}</a><a href="/reached{number}#{escape(text)}">x</a>'
        for number, text in enumerate(TEXTS)
    )
    links += f'<a href="{escape(INVALID_HREF)}">x</a><a href="javascript://[/%0Awindow.hacked=1">x</a>'
    pages = {
        f"/{kind}{number}": page("/", title=escape(text))
        for kind in ("reached", "orphan")
        for number, text in enumerate(TEXTS)
    }
    return {"/": page(title=escape(SCRIPT), body=links), "/sitemap.xml": urlset("/", *pages), **pages}

"""The HTML templates, in which every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from graphsite.reports import labels, text
from graphsite.reports.escaping import printable


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(text.short(value))
    return "" if value is None else value


templates = Environment(
    loader=PackageLoader("graphsite.reports"),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(number="{:,}".format, plural=text.plural, link=labels.link)

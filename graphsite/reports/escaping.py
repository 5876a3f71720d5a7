"""Keeps text from a site inert in terminals, spreadsheets and XML."""

import csv
import re
from collections.abc import Iterable
from typing import Any, TextIO

# Control codes, line separators, the marks that reorder text, and what no encoding or XML can hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub's and Azure's runners obey these anywhere in a line.
_RUNNER_COMMAND = re.compile(r"##(?=(?:vso)?\[)")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def printable(text: str) -> str:
    """Spell out whatever a terminal, an XML parser or a CI runner would act on."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
    return _RUNNER_COMMAND.sub(r"#\\#", text) if "##" in text else text


def xml_text(text: str) -> str:
    """Make text fit for an element or a double-quoted attribute."""
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    value = printable(value)
    # Opened with semicolons as the separator, a cell may also start after one.
    if ";" in value:
        value = re.sub(r";(?=[\s\"]*[=+\-@][^;]*[(|])", ";'", value)
    return "'" + value if _FORMULA.match(value) else value


def write_csv(out: TextIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(cell, row) for row in rows)

"""The shapes that the pictures are made of. All text passes through here, and is escaped."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from unicodedata import east_asian_width

from graphsite.reports.escaping import printable, xml_text

INK, MUTED, LINE, BAND = "#1b2433", "#5a6577", "#a9b4c6", "#f4f6fa"
BLUE, AMBER, RED, AMBER_BAND = "#2f62c4", "#9a5b00", "#c62f3b", "#fff9ed"
MARGIN, TOP = 20, 72
BOX_WIDTH, BOX_HEIGHT, BOX_PITCH = 164, 36, 43


class Look(NamedTuple):
    fill: str
    stroke: str
    ink: str = INK
    faint_ink: str = MUTED


PAGE = Look("#ffffff", "#8fa8d8")
ENTRY = Look(BLUE, BLUE, "#ffffff", "#e3ebfb")
ORPHAN = Look("#ffedc7", "#d9992b", INK, "#6d4a10")
BROKEN = Look("#fdecee", RED, RED, "#8c2830")
OTHER = Look(BAND, LINE)


class Canvas:
    """Styles are attributes, so a picture looks the same inside any page and under any content security policy."""

    def __init__(self, width: float) -> None:
        self.width = max(width, 900)
        self._parts: list[str] = []

    def _add(self, tag: str, content: str = "", /, **attributes: object) -> None:
        spelled = "".join(
            f' {name.replace("_", "-")}="{round(value, 1) if isinstance(value, float) else value}"'
            for name, value in attributes.items()
            if value is not None
        )
        self._parts.append(f"<{tag}{spelled}>{xml_text(content)}</{tag}>" if content else f"<{tag}{spelled}/>")

    @contextmanager
    def tooltip(self, text: str) -> Iterator[None]:
        self._parts.append("<g>")
        self._add("title", text[:400])
        yield
        self._parts.append("</g>")

    def rect(self, x: float, y: float, width: float, height: float, fill: str, **style: object) -> None:
        self._add("rect", x=x, y=y, width=width, height=height, rx=min(6, height / 4), fill=fill, **style)

    def text(
        self, x: float, y: float, text: str, size: float = 12, fill: str = INK, room: float = 600, **style: object
    ) -> None:
        self._add("text", _fitted(text, room / size), x=x, y=y, font_size=size, fill=fill, **style)

    def heading(self, x: float, y: float, text: str, fill: str = MUTED, **style: object) -> None:
        self.text(x, y, text, 12, fill, self.width, font_weight="bold", **style)

    def curve(
        self, x1: float, y1: float, x2: float, y2: float, colour: str = LINE, width: float = 1.3, dashed: bool = False
    ) -> None:
        middle = (x1 + x2) / 2
        path = f"M{x1:.0f} {y1:.0f}C{middle:.0f} {y1:.0f} {middle:.0f} {y2:.0f} {x2:.0f} {y2:.0f}"
        self._add(
            "path", d=path, fill="none", stroke=colour, stroke_width=width, stroke_dasharray="4 3" if dashed else None
        )

    def arrow(self, x: float, y: float, colour: str = LINE) -> None:
        self._add("path", d=f"M{x:.0f} {y:.0f}l-7 -4v8z", fill=colour)

    def cross(self, x: float, y: float) -> None:
        """The mark of a broken link, which does not rely on colour."""
        self._add("circle", cx=x, cy=y, r=7, fill=RED, stroke="#ffffff")
        self._add("path", d=f"M{x - 2.5:.1f} {y - 2.5:.1f}l5 5m0 -5l-5 5", stroke="#ffffff", stroke_width=1.5)

    def box(
        self, x: float, y: float, look: Look, name: str, detail: str, marked: bool = False, width: float = BOX_WIDTH
    ) -> None:
        with self.tooltip(f"{name} · {detail}"):
            self.rect(x, y, width, BOX_HEIGHT, look.fill, stroke=look.stroke)
            self.text(x + 8, y + 15, name, 12, look.ink, (width - 16) / 1.07, font_weight="bold")
            self.text(x + 8, y + 29, detail, 11, look.faint_ink, width - 14)
            if marked:
                self.cross(x + width - 3, y + 3)

    def finish(self, y: float, title: str, subtitle: str, legend: dict[str, Look | str]) -> str:
        """Add the title, and the legend at `y`. A key's symbol is a box's look, "line", "dashes" or "cross"."""
        self.text(MARGIN, 30, title, 16, INK, self.width * 0.9, font_weight="bold")
        self.text(MARGIN, 49, subtitle, 12, MUTED, self.width - 2 * MARGIN)
        x: float = MARGIN
        for meaning, symbol in legend.items():
            width = 44 + 11.5 * sum(map(_width, meaning))
            if x + width > self.width:
                x, y = MARGIN, y + 20
            if isinstance(symbol, Look):
                self.rect(x, y + 14, 18, 12, symbol.fill, stroke=symbol.stroke)
            elif symbol == "cross":
                self.cross(x + 9, y + 20)
            else:
                self.curve(x, y + 20, x + 18, y + 20, width=2, dashed=symbol == "dashes")
            self.text(x + 24, y + 24, meaning, 11.5, MUTED)
            x += width
        size = f'width="{self.width:.0f}" height="{y + 42:.0f}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {self.width:.0f} {y + 42:.0f}" role="img"'
            f' aria-label="{xml_text(f"{title}: {subtitle}")}" font-family="Helvetica, Arial, sans-serif">\n'
            f'<rect {size} rx="8" fill="#ffffff"/>\n' + "\n".join(self._parts) + "\n</svg>\n"
        )


def _width(letter: str) -> float:
    """Estimate, in ems: SVG cannot measure text before it is shown."""
    if letter in " fijlrtI./-:,'()|!·":
        return 0.31
    if letter in "mwMW@%—…" or east_asian_width(letter) in "WF":
        return 0.95
    return 0.7 if letter.isupper() else 0.56


def _fitted(text: str, ems: float) -> str:
    """Shorten a path at its start, where it is like its neighbours, and other text at its end."""
    step = -1 if text.startswith("/") else 1
    text, used, fits = printable(text)[::step], 0.0, 0
    for count, letter in enumerate(text, 1):
        used += _width(letter)
        if used > ems:
            return (text[:fits] + "…")[::step]
        fits = count if used <= ems - 1 else fits
    return text[::step]

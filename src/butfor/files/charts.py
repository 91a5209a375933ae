"""Small line charts, as SVG."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000")
LEFT, WIDTH, HEIGHT, PANEL = 70, 480, 150, 220

Series = Mapping[str, Sequence[float]]


def line_charts(panels: Mapping[str, Series]) -> str:
    """One panel a title. Each series has values of 0 or more, at 1, 2, 3 and so on."""
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 {PANEL * len(panels)}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for row, (title, series) in enumerate(panels.items()):
        parts += [
            f'<g transform="translate({LEFT} {row * PANEL + 30})">',
            *_panel(title, series),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def _panel(title: str, series: Series) -> list[str]:
    top, count = max(map(max, series.values())) or 1, max(map(len, series.values()))

    def text(x: float, y: float, words: str, style: str) -> str:
        return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'

    def place(step: int, value: float) -> tuple[float, float]:
        return (step - 0.5) * WIDTH / count, HEIGHT * (1 - value / top)

    parts = [
        text(0, -10, title, 'font-weight="bold"'),
        f'<path d="M0 0V{HEIGHT}h{WIDTH}" fill="none" stroke="black"/>',
    ]
    for line, ((name, values), colour) in enumerate(zip(series.items(), cycle(COLOURS))):
        points = " ".join("{:.1f},{:.1f}".format(*place(*at)) for at in enumerate(values, 1))
        parts += [
            # The closing stub shows a series of one value as a dot.
            f'<path d="M{points}h0" fill="none" stroke="{colour}" stroke-width="2" '
            'stroke-linecap="round"/>',
            text(WIDTH + 10, 12 + 16 * line, f"\u25a0 {name}", f'fill="{colour}"'),
        ]
    for value in (0, top / 2, top):
        label = f"{value:,.0f}" if top >= 100 else f"{value:.3g}"
        parts.append(text(-6, place(0, value)[1] + 4, label, 'text-anchor="end"'))
    for step in sorted({max(1, round(count * fifth / 5)) for fifth in range(6)}):
        parts.append(text(place(step, 0)[0], HEIGHT + 16, str(step), 'text-anchor="middle"'))
    return parts

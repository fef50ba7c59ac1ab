"""Draws docs/speed.svg from the first table of networks in docs/benchmarks.md."""

import math

from common import ROOT

LEFT, DECADE, ROW, TOP = 90, 130, 22, 58
SERIES = (
    ("fixed sensors", 4, "#1f6fb2"),
    ("new sensors each query, planning included", 7, "#e08a1e"),
)


def position(times: float) -> float:
    return LEFT + DECADE * math.log10(times)


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def main() -> None:
    page = (ROOT / "docs/benchmarks.md").read_text()
    table = page[page.index("| asia |") : page.index("| geometric mean |")]
    rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines()]
    bottom = TOP + ROW * len(rows)
    parts = [text(LEFT, 18, "Times faster than pyAgrum: all marginals, one thread")]
    for power in range(5):
        x = position(10**power)
        parts.append(f'<path d="M{x:.0f} {TOP - 6}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x, bottom + 16, f"{10**power:,}×", "middle"))
    for index, (label, column, colour) in enumerate(SERIES):
        parts.append(text(LEFT + 120 * index, 38, f"■ {label}", colour=colour))
        for place, row in enumerate(rows):
            width = position(float(row[column].rstrip("×").replace(",", ""))) - LEFT
            y = TOP + ROW * place + 8 * index
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="8" fill="{colour}"/>'
            )
    parts += [
        text(LEFT - 8, TOP + ROW * place + 12, row[1], "end") for place, row in enumerate(rows)
    ]
    size = f'width="680" height="{bottom + 26}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    lines = [head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"]
    (ROOT / "docs/speed.svg").write_text("\n".join(lines))


if __name__ == "__main__":
    main()

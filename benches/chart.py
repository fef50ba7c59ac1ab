"""Draws docs/speed.svg from the tables of the fastest peers in docs/benchmarks.md."""

from common import ROOT

LEFT, UNIT, ROW, WIDTH = 130, 40, 18, 680
# Each group's title and colour; its table's heading; and the column of its ratio.
GROUPS = (
    ("Inference by the library, beside compiled-knowledge", "#1f6fb2", "| network | the peer |", 4),
    ("Inference as standalone C, beside the same", "#2e8b57", "| network | the peer |", 6),
    (
        "MDPs, beside the best of QuantEcon, Storm and mdpsolver",
        "#e08a1e",
        "| model | Surmise | Q",
        6,
    ),
)


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def rows_under(page: str, heading: str) -> list[list[str]]:
    lines = page[page.index(heading) :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")] for line in lines if "mean" not in line]


def main() -> None:
    page = (ROOT / "docs/benchmarks.md").read_text()
    parts, y = (
        [text(10, 18, "Times as fast as the fastest peer, on one thread. The line is a tie.")],
        26,
    )
    for title, colour, heading, column in GROUPS:
        y += ROW + 4
        parts.append(text(10, y, title, colour=colour))
        rows = rows_under(page, heading)
        top = y + 5
        for row in rows:
            y += ROW
            width = UNIT * float(row[column].rstrip("×"))
            parts += [
                text(LEFT - 8, y, row[1], "end"),
                f'<rect x="{LEFT}" y="{y - 10}" width="{width:.0f}" height="12" fill="{colour}"/>',
                text(LEFT + max(width, UNIT) + 6, y, row[column]),
            ]
        parts.append(f'<path d="M{LEFT + UNIT} {top}V{y + 5}" stroke="#222"/>')
    size = f'width="{WIDTH}" height="{y + 14}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    lines = [head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"]
    (ROOT / "docs/speed.svg").write_text("\n".join(lines))


if __name__ == "__main__":
    main()

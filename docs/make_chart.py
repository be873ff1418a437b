"""Prints the README's chart from the tables of performance.md: python3 docs/make_chart.py > docs/speed.svg"""

import re
from pathlib import Path

# A title, the section with its table, and which of a row's cells has the ratio.
PANELS = [
    ("Multigrid, set-up and solve", "over hypre or AmgX", "Multigrid", 5),
    ("Sparse product", "over cuSPARSE", "The product and CG", 4),
    ("CG iteration", "over AmgX", "The product and CG", 8),
]
VARYING = ["diffusion:200", "stretched:200", "convection:200", "cloud:128", "elasticity:80"]
CONSTANT = ["poisson7:256", "poisson27:160"]
LEFT, WIDTH, UNIT, TOP, STEP = 120, 240, 40, 56, 22


def ratios(page, section, column):
    table = page.split(f"\n## {section}\n")[1].split("geometric mean")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:]] for line in table.splitlines() if line.startswith("| `")]
    return {re.sub("`| .*", "", row[0]): float(row[column]) for row in rows if row[column]}


def text(x, y, words, style=""):
    return f'<text x="{x:g}" y="{y:g}"{style}>{words}</text>'


def main():
    page = (Path(__file__).parent / "performance.md").read_text()
    heights = {name: TOP + STEP * k for k, name in enumerate([*VARYING, "", *CONSTANT])}
    width, bottom = LEFT + WIDTH * len(PANELS), TOP + STEP * len(heights)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 22}" font-family="sans-serif"')
    print(' font-size="13"><rect width="100%" height="100%" fill="white"/>')
    for name, y in heights.items():
        print(text(8, y + 13, name) if name else text(8, y + 15, "constant coefficients:", ' font-size="11"'))
    for k, (title, peer, section, column) in enumerate(PANELS):
        x = LEFT + WIDTH * k
        print(text(x, 22, title, ' font-weight="bold"'), text(x, 40, f"speed {peer}"))
        for name, ratio in ratios(page, section, column).items():
            color = "#9db7d1" if name in CONSTANT else "#2c6aa6"
            print(f'<rect x="{x}" y="{heights[name]}" width="{UNIT * ratio:g}" height="17" fill="{color}"/>')
            print(text(x + UNIT * ratio + 4, heights[name] + 13, f"{ratio:.1f}&#215;"))
        print(f'<path d="M{x + UNIT} {TOP - 6}V{bottom}" stroke="black" stroke-dasharray="3"/>')
        print(text(x + UNIT, bottom + 14, "the peer", ' text-anchor="middle" font-size="11"'))
    print("</svg>")


if __name__ == "__main__":
    main()

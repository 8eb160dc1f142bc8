"""Recompute data/'s security tables and docs/tradeoff.png: python scripts/regenerate_tables.py"""

import io
from pathlib import Path

from PIL import Image

from lazyfalcon import cli, files, tradeoff
from lazyfalcon.report import tradeoff_figures

DATA = Path(__file__).resolve().parent.parent / "data"
FIGURE = DATA.parent / "docs" / "tradeoff.png"
TABLES = {
    "table1": ("table1", "csv md tex"),
    "table1-floors": ("table1 --floors", "csv md"),
    "audit": ("audit", "csv md"),
    "recommended-1024": (
        "solve --degree 1024 --bits 256 --falcon-verifier --min-key-bits 0 --details",
        "json md",
    ),
}


def main(folder=DATA):
    """Write each command's output in each of its formats, and return the paths."""
    paths = []
    for name, (command, endings) in TABLES.items():
        for ending in endings.split():
            paths.append(folder / f"{name}.{ending}")
            if status := cli.run([*command.split(), "--out", str(paths[-1])]):
                raise SystemExit(status)
    return paths


def figure(path=FIGURE):
    """Draw the README's figure, with a palette so that the file stays small."""
    drawn = io.BytesIO()
    grid = tradeoff.sweep(*tradeoff_figures.GRID)
    tradeoff_figures.bits_map(grid).savefig(drawn, format="png", dpi=180)
    with files.writing(path) as file:
        Image.open(drawn).convert("RGB").quantize().save(file, "png", optimize=True)
    return path


if __name__ == "__main__":
    print(*main(), figure(), sep="\n")

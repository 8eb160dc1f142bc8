"""Copy data/'s key-recovery curves into the package, and redo their tables and figure in docs/.

Each curve holds the command that measures it again.
"""

import io
import re
import shutil
from pathlib import Path

from PIL import Image

from lazyfalcon import attack, fewtimes, files, tradeoff
from lazyfalcon.report import attack as report
from lazyfalcon.report import attack_figures

ROOT = Path(__file__).resolve().parent.parent
CURVES = {name: ROOT / "data" / f"key-recovery-{name}.json" for name in ("rounding", "hybrid")}
PAGE, FIGURE = (ROOT / "docs" / f"key-recovery.{ending}" for ending in ("md", "png"))


def page():
    """The manual's page, with the tables of the stored curves."""
    tables = (report.summary(attack.measured(name)).render("markdown") for name in CURVES)
    table = r"(?m)^\| +noise σ .*\n(\|.*\n)+"
    return re.sub(table, lambda _: re.search(table, next(tables))[0], PAGE.read_text("utf-8"))


def main():
    for name, path in CURVES.items():
        shutil.copyfile(path, ROOT / "lazyfalcon" / "attack" / f"{name}.json")
    files.write(PAGE, page().encode())
    grids = [tradeoff.sweep(*attack_figures.GRID, preimage=name) for name in fewtimes.PREIMAGES]
    drawn = io.BytesIO()
    figure = attack_figures.regions(grids, [attack.measured(name) for name in CURVES])
    figure.savefig(drawn, format="png", dpi=150)
    with files.writing(FIGURE) as file:
        Image.open(drawn).convert("RGB").quantize().save(file, "png", optimize=True)


if __name__ == "__main__":
    main()

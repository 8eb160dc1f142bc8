"""Tables as text, JSON, CSV, Markdown, LaTeX and HTML. In every format, text stays text."""

import csv
import io
import itertools
import json
import math
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeAlias

import numpy as np

from lazyfalcon import checks
from lazyfalcon.display import html_table
from lazyfalcon.errors import InvalidInput
from lazyfalcon.report import latex
from lazyfalcon.report.layout import Laid, heading, in_blocks, lay, one_line

FORMATS = ("text", "json", "csv", "markdown", "latex")
FORMAT_VERSION = 1
WIDTH = 100
_LATEX_WIDTH, _LATEX_LINES, _LATEX_ROWS = 80, 52, 5000  # what a page of LNCS holds

Row: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    """`key` names it in rows and data. People see `header`, and numbers as in `format`.

    A column of the paper's bits names, in `supported`, the one that must stay beside it.
    """

    key: str
    header: str = ""
    format: str = ""
    supported: str = ""

    def show(self, row: Row) -> str:
        """The cell for people. A missing figure is a dash."""
        value = _plain(row.get(self.key))
        if value is None:
            return "–"
        if isinstance(value, bool):
            return "yes" if value else "no"
        if not isinstance(value, int | float):
            return one_line(str(value))
        if math.isinf(value):
            return "∞" if value > 0 else "-∞"
        return format(value, self.format or (".6g" if isinstance(value, float) else ""))


@dataclass(frozen=True)
class Table:
    """Rows, as mappings from column keys to values. `facts` are further top-level keys in JSON.

    Text and Markdown end with `hints` on options, and `command`, unwrapped so that it pastes.
    The first `leading` columns name a row, and are repeated where a wide table continues below.
    """

    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    command: str = ""
    leading: int = 1
    hints: Sequence[str] = ()

    def render(self, format: str = "text", *, bare: bool = False, label: str | None = None) -> str:
        """As `Report.render`."""
        return Report((self,), self).render(format, bare=bare, label=label)

    def select(self, tables: Sequence[int] = (), columns: Sequence[str] = ()) -> "Report":
        """As `Report.select`."""
        return Report((self,), self).select(tables, columns)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        cells = ([column.show(row) for column in self.columns] for row in self.rows)
        headers = [heading(column) for column in self.columns]
        html = html_table(headers, cells, self.title, " ".join(self.notes))
        if not any(column.format for column in self.columns):  # a notebook sets all to the right
            html = re.sub("<(t[dh])>", r'<\1 style="text-align: left">', html)
        return html + (self.command and f"<pre>{escape(self.command)}</pre>")


@dataclass(frozen=True)
class Report:
    """Several tables for people, and the one table, `data`, that JSON and CSV hold."""

    tables: Sequence[Table]
    data: Table

    def render(self, format: str = "text", *, bare: bool = False, label: str | None = None) -> str:
        """The report in one of `FORMATS`, with a final newline.

        In LaTeX, `bare` gives the tabulars alone, with their titles and notes as comments. `label`
        names the first table, and the others follow as `label-2` and so on.
        """
        format = checks.choice("format", format, FORMATS)
        if format != "latex" and (bare or label is not None):
            raise InvalidInput("only LaTeX has bare tabulars and labels")
        if format in ("json", "csv"):
            return _json(self.data) if format == "json" else _csv(self.data)
        if format == "latex":
            numbers = itertools.count()
            marks = (
                latex.label(label, next(numbers)) if label is not None and table.columns else ""
                for table in self.tables
            )
            parts = map(_bare if bare else _latex, self.tables, marks)
        else:
            parts = map(_text if format == "text" else _markdown, self.tables)
        return "\n\n".join(filter(None, itertools.chain(*parts))) + "\n"

    def select(self, tables: Sequence[int] = (), columns: Sequence[str] = ()) -> "Report":
        """The report with only these tables, counted from 1, and only these columns.

        A column is named by its key or by its header. Tables of the same rows become one. Bits by
        the paper's formula bring the report's table or column of supported bits with them.
        """
        from lazyfalcon.report.selection import select

        return select(self, tables, columns)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self.tables)


def strict_json(value: Any) -> str:
    """JSON that every parser reads: NaN and infinities become null, and arrays lists."""
    return json.dumps(_jsonable(value), indent=2, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def _jsonable(value: Any) -> Any:
    if value is None or type(value) in (str, int, bool):  # most cells of a long table
        return value
    value = _plain(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _jsonable(item) for key, item in value.items()}
    return value


def _json(table: Table) -> str:
    """A line for each row: the indenting encoder is far slower and larger on long tables."""
    head = {"format_version": FORMAT_VERSION, "title": table.title}
    frame = strict_json({**head, **table.facts, "rows": [], "notes": list(table.notes)})
    before, after = frame.split('\n  "rows": []')
    encode, keys = json.JSONEncoder(allow_nan=False).encode, [c.key for c in table.columns]
    rows = (
        f"{',' * (i > 0)}\n    {encode({k: _jsonable(row.get(k)) for k in keys})}"
        for i, row in enumerate(table.rows)
    )
    out = io.StringIO()
    out.writelines(itertools.chain((before, '\n  "rows": ['), rows, ("\n  ]", after)))
    return out.getvalue()


def _csv(table: Table) -> str:
    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return _plain(value)
        text = one_line(value)
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text  # or it is a formula

    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(cell(column.key) for column in table.columns)
    writer.writerows([cell(row.get(column.key)) for column in table.columns] for row in table.rows)
    return out.getvalue()


def _tabulate(block: Sequence[Laid], style: str) -> str:
    from tabulate import tabulate

    depth = max(len(column.header) for column in block)
    return tabulate(
        [map("\n".join, row) for row in zip(*(column.cells for column in block), strict=True)],
        ["\n" * (depth - len(column.header)) + "\n".join(column.header) for column in block],
        tablefmt=style,
        colalign=[column.align for column in block] if block[0].cells else None,
        disable_numparse=True,
    )


def _hinted(table: Table) -> list[str]:
    first, *others = table.notes or [""]
    return [note for note in (" ".join([first, *table.hints]).strip(), *others) if note]


def _text(table: Table) -> Iterator[str]:
    def paragraph(text: str) -> str:
        return textwrap.fill(one_line(text), WIDTH, break_on_hyphens=False)

    yield paragraph(table.title)
    for block in in_blocks(table, WIDTH + 2, padding=2):  # no gap follows the last column
        yield "\n".join(line.rstrip() for line in _tabulate(block, "simple").splitlines())
    yield "\n".join(map(paragraph, _hinted(table)))
    yield "\n".join(map(one_line, table.command.splitlines()))


def _markdown(table: Table) -> Iterator[str]:
    def quoted(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", one_line(text))

    yield table.title and f"**{quoted(table.title)}**"
    laid = [lay(table, column, 2**31) for column in table.columns]
    escaped = [
        Laid([quoted(c.header[0])], [[quoted(cell[0])] for cell in c.cells], c.align) for c in laid
    ]
    yield _tabulate(escaped, "pipe") if escaped else ""
    for note in _hinted(table):  # the start of a line could also begin a heading or a list
        yield re.sub(r"^(\d*)([#+\-=.)])", r"\1\\\2", quoted(note))
    yield "\n".join(f"    {one_line(line)}" for line in table.command.splitlines())


def _latex_blocks(table: Table) -> list[list[Laid]]:
    if len(table.rows) > _LATEX_ROWS:
        raise InvalidInput(f"LaTeX output is limited to {_LATEX_ROWS:,} rows: use CSV or JSON")
    return list(in_blocks(table, _LATEX_WIDTH))


def _tabular(block: Sequence[Laid], rows: slice = slice(None)) -> str:
    return latex.tabular(
        "".join(column.align[0] for column in block),
        [column.header for column in block],
        zip(*(column.cells[rows] for column in block), strict=True),
    )


def _bare(table: Table, mark: str) -> Iterator[str]:
    about = [latex.comment(one_line(text)) for text in (table.title, *table.notes) if text]
    tabulars = "\\par\\medskip\n".join(map(_tabular, _latex_blocks(table)))
    yield "\n".join(filter(None, [*about, tabulars + mark]))


def _latex(table: Table, mark: str) -> Iterator[str]:
    if not table.columns:  # sentences, which are no table
        yield latex.escape(one_line(" ".join([table.title, *table.notes])))
        return
    blocks = _latex_blocks(table)
    lines = sum(
        max(map(len, cells))
        for block in blocks
        for cells in zip(*(column.cells for column in block), strict=True)
    )
    notes = [*map(one_line, table.notes)]
    around = sum(len(text) // _LATEX_WIDTH + 1 for text in (table.title, *notes))
    room = max(_LATEX_LINES - around, _LATEX_LINES // 2) - 5 * len(blocks)  # less the headers
    step = max(room * len(table.rows) // max(lines, 1), 1)
    width = max(sum(column.width for column in block) for block in blocks)
    starts = range(0, max(len(table.rows), 1), step)
    for start in starts:
        tabulars = [_tabular(block, slice(start, start + step)) for block in blocks]
        last = start == starts[-1]
        title = one_line(table.title) + " (continued)" * (start > 0)
        yield latex.table(title, tabulars, notes if last else (), width, "" if start else mark)
        yield "" if last else r"\clearpage"  # LaTeX holds only so many waiting floats

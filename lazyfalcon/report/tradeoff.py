"""Points, grids, solutions and floors as reports. The paper's formula never stands alone."""

from typing import Any

from lazyfalcon import checks, tradeoff
from lazyfalcon.renyi.table import CAVEAT
from lazyfalcon.report import tradeoff_answers as answers
from lazyfalcon.report import tradeoff_others as others
from lazyfalcon.report import tradeoff_short as short
from lazyfalcon.report import tradeoff_words as words
from lazyfalcon.report.tables import Column, Report, Table
from lazyfalcon.tradeoff.results import Records

_FIELDS = [
    Column(name, supported="bits" if name == "paper_bits" else "")
    for name in tradeoff.Security.__dataclass_fields__
]
_SIGMA = Column("sigma", "σ", ".7g")
_FLOORS = "least", "median", "most"
_PER_Q = "ceiling", "bits", "covers", "below_smoothing"
_TABLE_COLUMNS = 64  # values of Q: beyond them, people get a row for each point


def security(
    point: tradeoff.Security | tradeoff.Inherited | tradeoff.OtherLattice, *, details: bool = True
) -> Report:
    """Each figure with its keys and its assumptions, or without `details` the main ones."""
    if isinstance(point, tradeoff.Inherited | tradeoff.OtherLattice):
        title, found, notes = others.described(point)
    else:
        checks.instance("point", point, tradeoff.Security)
        title, found, notes = words.title(vars(point)), words.figures(vars(point)), [CAVEAT]
    figures = [line._asdict() for line in found]
    lines = Table(title, [Column(key) for key in figures[0]], figures, notes)
    facts = vars(point) | {"figures": figures}
    fields = _FIELDS if isinstance(point, tradeoff.Security) else [*map(Column, vars(point))]
    shown = lines if details else short.security(point)
    return Report((shown,), Table(title, fields, [vars(point)], notes, facts))


def solution(answer: tradeoff.Solution, *, details: bool = True) -> Report:
    """The answer in sentences and the figures of its point, or without `details` the main ones."""
    checks.instance("answer", answer, tradeoff.Solution)
    summary, about = answers.summary(answer), security(answer.point)
    head = {
        "question": answer.question,
        "target": answer.target,
        "reached": answer.reached,
        "scheme": answer.params and str(answer.params),
        "sigma_low": answer.sigma_range and answer.sigma_range[0],
        "sigma_high": answer.sigma_range and answer.sigma_range[1],
        "max_rejection": answer.max_rejection,
        "smooth": answer.smooth,
        "at_edge": answer.at_edge,
    }
    rivals = [vars(each) for each in answer.alternatives]
    data = Table(
        summary[0],
        [*map(Column, head), *_FIELDS],
        [head | vars(answer.point)],
        [*summary[1:], CAVEAT],
        {**head, "sigmas": answer.sigmas, "alternatives": rivals, **about.data.facts},
    )
    if not details:
        return Report((short.solution(answer),), data)
    sentences = Table(summary[0], [], [], summary[1:], command=answers.command(answer))
    beside = [others.alternatives(answer)] if rivals else []
    return Report((sentences, *beside, *about.tables), data)


def sweep(grid: tradeoff.Sweep) -> Report:
    """Supported bits and the paper's formula, σ down and Q across. JSON and CSV hold all fields."""
    checks.instance("grid", grid, tradeoff.Sweep)
    notes, counts = words.grid_notes(grid.columns), grid.signatures.tolist()
    data = Table(f"σ against Q: {words.grid_title(grid)}", _FIELDS, Records(grid.columns), notes)
    size = "whole_signature_bytes" if grid.total_signatures.item(0) else "signature_bytes"
    costs = [Column(size, "bytes", ".0f"), Column("rejection_rate", "rejected", ".0e")]
    shown = {column.key: grid.columns[column.key] for column in (_SIGMA, *costs)}
    supported = words.down(grid.bits)
    if len(counts) > _TABLE_COLUMNS:
        columns = [
            Column("bits", "supported bits", ".2f"),
            Column("paper_bits", "paper's formula", ".2f", "bits"),
        ]
        shown |= {key: grid.columns[key] for key in ("signatures", "paper_bits")}
        rows = Records(shown | {"bits": supported})
        flat = [_SIGMA, Column("signatures", "Q"), *columns, *costs]
        return Report((Table(data.title, flat, rows, notes),), data)

    ours = [Column(f"bits_{count:.0f}", f"bits Q={count}", ".2f") for count in counts]
    papers = [
        Column(f"paper_{own.key}", f"paper's Q={count}", ".2f", own.key)
        for own, count in zip(ours, counts, strict=True)
    ]
    cells = zip((*ours, *papers), (*supported.T, *grid.paper_bits.T), strict=True)
    firsts = {key: column[:, 0] for key, column in shown.items()}
    wide = list(Records(firsts | {column.key: values for column, values in cells}))
    tables = (
        Table(
            f"Supported bits: {words.grid_title(grid)}",
            [_SIGMA, *ours, *costs],
            wide,
            notes[:-1],
        ),
        Table(
            f"{words.PAPERS}: {words.grid_title(grid)}",
            [_SIGMA, *papers],
            wide,
            notes[-1:],
        ),
    )
    return Report(tables, data)


def excerpt(grid: tradeoff.Sweep) -> Table:
    """At most 8 × 8 points of a grid, for a notebook."""
    height, width = grid.bits.shape
    down, across = (sorted({round(k * (n - 1) / 7) for k in range(8)}) for n in (height, width))
    columns = [_SIGMA, *(Column(str(j), f"Q = {grid.signatures[j]:.0f}") for j in across)]
    cells = [{str(j): words.beside(vars(grid.point(i, j))) for j in across} for i in down]
    rows = [{"sigma": grid.sigma[i], **row} for i, row in zip(down, cells, strict=True)]
    title = f"Supported bits, with the paper's formula in brackets: {words.grid_title(grid)}"
    size = f"{len(down)} × {len(across)} of {height} × {width} points"
    return Table(f"{title}; {size}", columns, rows, words.grid_notes(grid.columns))


def floors(measured: tradeoff.Floors) -> Report:
    """The floors of the paper's method, and the companion table for the other two."""
    checks.instance("measured", measured, tradeoff.Floors)
    records = [vars(row) for row in measured.rows]
    counts = list(dict.fromkeys(row.signatures for row in measured.rows))
    wide: dict[tuple[str, float], dict[str, Any]] = {}
    for row in records:
        figures = row | {"bits": row["bits"] and words.down(row["bits"])}
        per_q = {f"{k}_{row['signatures']}": figures[k] for k in ("ceiling", "bits")}
        wide.setdefault((row["preimage"], row["sigma"]), dict(row)).update(per_q)

    def table(preimage: str, lead: list[Column], notes: list[str]) -> Table:
        columns = [_SIGMA, *lead, *(Column(key, f"floor, {key}", ".4g") for key in _FLOORS)]
        for key, header in (("ceiling", "ceiling"), ("bits", "supported")):
            columns += [Column(f"{key}_{count}", f"{header} Q={count}", ".2f") for count in counts]
        own = [row for row in measured.rows if row.preimage == preimage]
        if narrow := [row.sigma for row in own if row.below_smoothing]:
            notes = [words.narrow_up_to(max(narrow), measured.n), *notes]
        covers = " or ".join(sorted({row.covers for row in own if row.bits}) or ["all keys"])
        title = f"The KL floor of {preimage}, and the bits supported for {covers}"
        return Table(title, columns, [r for r in wide.values() if r["preimage"] == preimage], notes)

    notes = [
        "A floor is what one signature leaks at least, in bits, in the uniform-cell model. It is "
        f"measured on {measured.keys} sample keys of degree {measured.n}. The ceiling is λ₀ less Q "
        "times the least floor: no Rényi proof with a spherical simulator certifies more for any "
        "of those keys. A dash is outside the estimator's model. Built-in estimator, cost model "
        f"{measured.cost_model}, default acceptance bounds, forgery priced at β.",
        "Rounding is the paper's method. Its deficit is Eq. 11 at rounding's own preimage lengths, "
        "and is not supported by its proof.",
    ]
    tables = (
        table("rounding", [Column("paper_deficit", "paper's deficit", ".2f")], notes),
        table("hybrid", [], []),
        table("nearest-plane", [], []),
    )
    facts = {"n": measured.n, "sample_keys": measured.keys, "cost_model": measured.cost_model}
    columns = [Column(key) for key in records[0]]
    return Report(tables, Table("KL floors", columns, records, [*notes, CAVEAT], facts))


def with_floors(report: Report, measured: tradeoff.Floors) -> Report:
    """Table 1 or its audit, followed by the floors.

    JSON gains the list `floors`. In JSON and CSV, each row with a measured σ gains its floors.
    """
    extra, data = floors(measured), report.data
    gained: dict[Any, dict[str, Any]] = {}
    for row in extra.data.rows:
        method, count = row["preimage"].replace("-", "_"), row["signatures"]
        cells = gained.setdefault(row["sigma"], {})
        cells |= {f"{method}_floor_{key}": row[key] for key in _FLOORS}
        cells |= {f"{method}_{key}_{count}": row[key] for key in _PER_Q}
    # The audit's counterexample has a σ of its own, which is no row of the table.
    rows = [
        {**row, **({} if row.get("column") == "lemma1" else gained[row["sigma"]])}
        for row in data.rows
    ]
    columns = [*data.columns, *map(Column, next(iter(gained.values())))]
    notes = [*data.notes, *extra.data.notes[:-1]]
    merged = Table(data.title, columns, rows, notes, {**data.facts, "floors": extra.data.rows})
    return Report((*report.tables, *extra.tables), merged)

"""Table 1 and its audit as reports. The corrected figures always stand beside the paper's."""

from dataclasses import replace
from typing import Any

from lazyfalcon import checks, renyi
from lazyfalcon.estimator.specification import Specification
from lazyfalcon.renyi.comparison import TOLERANCES
from lazyfalcon.renyi.table import CAVEAT
from lazyfalcon.report.tables import Column, Report, Table

_SIGMA = Column("sigma", "noise σ", ".7g")
_PAPERS = (
    Column("simulator_length", "simulator length", ".2f"),
    Column("zero_sig_bits", "paper's bits, Q=0", ".1f", "corrected_zero_sig_bits"),
    Column("deficit_per_sig", "deficit per signature", ".2f"),
)
_UNSUPPORTED = (
    "The paper's bits are not supported: they rest on Lemma 1 as printed, which drops the "
    "dimension."
)
_PREDICTED = {
    "max-length": "That ‖x‖max is predicted from the keys' spectra: the sample is too small for "
    "the rate.",
    "lengths": "The paper measured no lengths at this degree. These are predicted for rounding, "
    "from the spectra of the sample keys.",
}
# CSV has no room for notes, so each row says whose figures it holds.
_NOTE = "{}: the paper's formula (not supported by its proof); {}: supported"
_FORGERY = {
    "outside-model": "outside-model: the acceptance bound is q or more, or has no finite estimate.",
    "trivial": "trivial: the acceptance bound is q·√(n/12) or more, so the hash is a forgery.",
}


def table1(table: renyi.Table1, *, predicted: str = "") -> Report:
    """The paper's table, and under it what the corrected lemma supports.

    `predicted` names what is a prediction and no measurement: "max-length", or all "lengths".
    """
    checks.instance("table", table, renyi.Table1)
    rows, source = table.records(), _source(table)
    about = _inputs(table)
    if predicted:
        about.append(_PREDICTED[checks.choice("predicted", predicted, _PREDICTED)])
        source[f"{predicted.replace('-', '_')}_predicted"] = True
    label = "as published (recomputed)" if table.as_published else "by the paper's formula"
    published = Table(
        f"Security levels in Table 1 of ePrint 2025/117, {label}",
        [_SIGMA, *_papers(table)],
        rows,
        [*about, *_missing(table), _UNSUPPORTED],
    )
    corrected = _corrected(table)
    labels = source | {"note": _NOTE.format("bits_Q", "corrected_bits_Q")}
    supported = {column.key: column.supported for column in published.columns}
    data = Table(
        f"{published.title}, and what the corrected lemma supports",
        [Column(key, supported=supported.get(key, "")) for key in (*rows[0], *labels)],
        [row | labels for row in rows],
        [*published.notes, *corrected.notes],
        {"as_published": table.as_published, "signatures": table.signatures, **source},
    )
    return Report((published, corrected), data)


def audit(result: renyi.Audit) -> Report:
    """Each printed cell beside the recomputed one, the counterexample, and what is left."""
    checks.instance("result", result, renyi.Audit)
    table, first = result.table, result.counterexample[0]
    rows: list[dict[str, Any]] = []
    for row in table.rows:
        own = [cell for cell in result.cells if cell.sigma == row.sigma]
        rows.append({"sigma": row.sigma, "figure": "printed"} | {c.column: c.printed for c in own})
        rows.append({"sigma": "", "figure": "computed"} | {c.column: c.recomputed for c in own})
        rows[-2]["agrees"], rows[-1]["agrees"] = "", all(cell.agrees for cell in own)
    limits = ", ".join(f"{limit:g}" for limit in TOLERANCES.values())
    tally = (
        f"{sum(cell.agrees for cell in result.cells)} of {len(result.cells)} cells agree with print"
    )
    cells = Table(
        "Each printed cell of Table 1 of ePrint 2025/117, and under it the computed one",
        [_SIGMA, Column("figure"), *_papers(table), Column("agrees")],
        rows,
        [f"{tally}, within {limits} by column.", *_inputs(table), *_missing(table), _UNSUPPORTED],
    )
    lemma = Table(
        "Counterexample to Lemma 1: (a − 1)/a·log₂ of the Rényi divergence, and both bounds on it",
        [
            Column("m", "dimension m"),
            Column("exact", "exact, by summation", ".4f"),
            Column("printed_lemma", "Lemma 1 as printed", ".4f"),
            Column("printed_holds", "holds"),
            Column("corrected_lemma", "corrected Lemma 1", ".4f"),
        ],
        [vars(row) for row in result.counterexample],
        [
            f"The preimage is x = ({first.shift}, …, {first.shift}), with σ = {first.sigma:g}, "
            f"a = {first.order:g} and τ² = σ² + ‖x‖². The lemma's side condition holds in every "
            "row. To check a row, sum P(w)ᵃ/S(w)ᵃ⁻¹ over whole w, for discrete Gaussians P "
            f"(centre {first.shift}, deviation σ) and S (centre 0, deviation τ), take log₂, and "
            "multiply by m/a."
        ],
    )
    corrected = _corrected(table)
    labels = _source(table) | {"note": _NOTE.format("printed and recomputed bits", "corrected")}
    records = [row | labels for row in _audit_rows(result)]
    data = Table(
        "Audit of ePrint 2025/117",
        [Column(k, supported="corrected" * (k in ("printed", "recomputed"))) for k in records[0]],
        records,
        [*cells.notes, *lemma.notes, *corrected.notes],
        {"counterexample": lemma.rows, **_source(table)},
    )
    return Report((cells, lemma, corrected), data)


def estimate_source(backend: str, commit: str) -> str:
    """Whose model an estimate follows, from the `backend` and `commit` of a result."""
    if backend == Specification.name:
        return f"the specification, {commit}"
    return f"{backend}, commit {commit}"


def _audit_rows(result: renyi.Audit) -> list[dict[str, Any]]:
    """The cells and the counterexample in one shape, for JSON and CSV."""
    keys = "sigma", "m", "column", "printed", "recomputed", "agrees", "corrected"
    records = {row["sigma"]: row for row in result.table.records()}
    m, rows = 2 * result.table.n, []
    for c in result.cells:
        corrected = records[c.sigma].get(f"corrected_{c.column}")
        rows.append((c.sigma, m, c.column, c.printed, c.recomputed, c.agrees, corrected))
    rows += [
        (c.sigma, c.m, "lemma1", c.printed_lemma, c.exact, c.printed_holds, c.corrected_lemma)
        for c in result.counterexample
    ]
    return [dict(zip(keys, row, strict=True)) for row in rows]


def _corrected(table: renyi.Table1) -> Table:
    columns = [
        _SIGMA,
        Column("acceptance_bound", "acceptance bound β", ".2f"),
        Column("corrected_zero_sig_bits", "supported bits, Q=0", ".1f"),
        *_per_q(table, "corrected_bits", "supported bits"),
    ]
    notes = [CAVEAT]
    notes += [text for kind, text in _FORGERY.items() if any(r.forgery == kind for r in table.rows)]
    if table.bound_refusal:
        notes.append(f"outside-model also marks a bound that was refused. {table.bound_refusal}")
    if any(bits for row in table.rows for bits in row.corrected_2beta_bits.values()):
        columns += _per_q(table, "corrected_2beta_bits", "at 2β")
        notes.append("Forgery is priced at β, as Falcon does. The reduction to plain SIS needs 2β.")
    if any(row.below_smoothing for row in table.rows):
        columns.append(Column("below_smoothing", "narrow simulator"))
        notes.append(
            "narrow simulator: it is below the lattice's smoothing width, so the figure rests on "
            "an inhomogeneous SIS assumption."
        )
    return Table(
        "What the corrected Lemma 1 supports, if ‖x‖max is enforced",
        [*columns, Column("forgery")],
        table.records(),
        notes,
    )


def _papers(table: renyi.Table1) -> list[Column]:
    bits = _per_q(table, "bits", "paper's bits")
    return [*_PAPERS, *(replace(column, supported=f"corrected_{column.key}") for column in bits)]


def _per_q(table: renyi.Table1, key: str, header: str) -> list[Column]:
    return [Column(f"{key}_{count}", f"{header}, Q={count}", ".2f") for count in table.signatures]


def _source(table: renyi.Table1) -> dict[str, Any]:
    names = "n", "mean_length", "deviation", "max_length", "cost_model", "backend", "commit"
    return {name: getattr(table, name) for name in names}


def _inputs(table: renyi.Table1) -> list[str]:
    return [
        f"Degree {table.n}; preimage length {table.mean_length:.2f} ± {table.deviation:.2f}, "
        f"at most {table.max_length:.2f}.",
        f"Estimator: {estimate_source(table.backend, table.commit)}, "
        f"cost model {table.cost_model}.",
    ]


def _missing(table: renyi.Table1) -> list[str]:
    notes = [table.refusal] if table.refusal else []
    if any(row.estimate == "infinite" for row in table.rows):
        notes.append("Where the estimate is infinite, the row is outside the model and has a dash.")
    return notes

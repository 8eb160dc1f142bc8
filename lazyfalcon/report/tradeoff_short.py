"""The short answers of `security` and `solve`: at most 15 lines of text, assumptions included."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lazyfalcon import falcon
from lazyfalcon.estimator.backend import COMMIT
from lazyfalcon.renyi.table import CAVEAT
from lazyfalcon.report import tradeoff_answers as answers
from lazyfalcon.report import tradeoff_others as others
from lazyfalcon.report import tradeoff_words as words
from lazyfalcon.report.table1 import estimate_source
from lazyfalcon.report.tables import Column, Table
from lazyfalcon.report.tradeoff_words import bits, shown
from lazyfalcon.tradeoff import Inherited, OtherLattice, Security, Solution

_MORE = "--details says more."
_BASES = {"corrected-lemma": "corrected Lemma 1", "none": "no signature"}


def security(point: Security | Inherited | OtherLattice) -> Table:
    """One row of figures, and what they assume."""
    if isinstance(point, Inherited):
        return _inherited(point)
    if isinstance(point, OtherLattice):
        return _lattice(point)
    papers = point.preimage == "rounding"  # its formula is for its own method
    notes = [*_assumptions(point), *_scope(point)]
    notes = [" ".join(notes), *[CAVEAT] * papers]
    return _table(words.title(vars(point)), [_figures(point, papers)], notes, _hints(point))


def solution(answer: Solution) -> Table:
    """The set that was found, beside Falcon if a total was given, and its `keygen` command."""
    p, notes = answer.point, list(_assumptions(answer.point))
    hints: list[str] = []
    if answer.alternatives:
        rows = others.beside_falcon(answer)
        notes.append("Falcon's bits are attack costs, not proved levels.")
    else:
        rows = [{"σ": f"{p.sigma:g}", "Q": f"{p.signatures:,}", **_figures(p, papers=False)}]
        notes += _scope(p)
        if answer.searched and answer.sigma_range:
            notes.append(
                "At this Q, σ = {:g} to {:g} reach the target.".format(*answer.sigma_range)
            )
        hints += _hints(p)
        if answer.smooth and (answer.searched or p.below_smoothing):
            hints.append("--no-smooth adds smaller σ, under a stronger assumption.")
    if not answer.reached:
        key = "bits" if answer.alternatives else "supported bits"
        rows = [{**rows[0], key: f"{rows[0][key]}, missed"}, *rows[1:]]
    if answer.at_most_tokens:
        notes.append("A signer holds no more tokens.")
    return _table(_headline(answer), rows, [" ".join(notes)], hints, answers.command(answer))


def _table(
    title: str,
    rows: Sequence[Mapping[str, Any]],
    notes: list[str],
    hints: Sequence[str] = (),
    command: str = "",
) -> Table:
    columns = [
        Column(key, supported="supported bits" * (key == "paper's formula")) for key in rows[0]
    ]
    return Table(title, columns, rows, notes, command=command, hints=[*hints, _MORE])


def _hints(p: Security) -> list[str]:
    alone = p.bits and p.short_lived_keys == 1 and not (p.total_signatures or p.key)
    return ["--total-signatures prices the whole scheme."] if alone else []


def _headline(answer: Solution) -> str:
    if not answer.reached:
        return answers.summary(answer)[0]
    p = answer.point
    best = {"largest-q": "Largest Q", "sigma-range": "Strongest set"}
    total = f" over {words.count(p.total_signatures)} signatures" if p.total_signatures else ""
    goal = f"{best.get(answer.question, 'Fewest bytes')} for {answer.target:g} bits{total}"
    if not total:
        return f"{goal}: {words.title(vars(p)).replace(': ', ', ')}"
    return f"{goal}: σ = {p.sigma:g}, Q = {p.signatures:,}"


def _figures(p: Security, papers: bool) -> dict[str, str]:
    return {
        "supported bits": bits(p.bits),
        "at 2β": bits(p.bits_2beta),
        **({"paper's formula": shown(p.paper_bits)} if papers else {}),
        "covers": words.coverage(p),
        "bytes": f"{p.signature_bytes:,.0f}",
        "with key and certificate": f"{p.whole_signature_bytes:,.0f}",
        "keygens per signature": shown(p.keygens_per_signature, ".2g"),
    }


def _assumptions(p: Security) -> Iterator[str]:
    if p.admitted_share == 0:
        yield words.NONE_ADMITTED
    else:
        yield from _bound(p)
    if not p.bits:
        return
    if p.squared_bound < falcon.parameters(p.n).squared_bound:
        yield "The verifier must enforce this β, which is below Falcon's."
    elif p.falcon_verifier:
        yield "Falcon's own verifier will do."
    if p.rejection_rate > words.NOTABLE:
        yield f"{p.rejection_rate:.0%} of tokens are burnt."


def _bound(p: Security | OtherLattice) -> Iterator[str]:
    """Where the supported figure comes from, or why there is none."""
    if p.forgery in words.FORGERY:
        yield words.FORGERY[p.forgery]
        if p.backend == "sage" and p.commit != COMMIT:
            yield f"Commits of the estimator after {COMMIT} refuse lengths from (q − 1)/2."
    elif p.key_recovery_bits is None:
        yield others.NO_RECOVERY
    elif p.signatures and p.basis == "none":
        yield words.BASES["none"]
    else:
        basis = _BASES.get(p.basis, "uniform-cell model")
        priced = f"forgery at β = {p.acceptance_bound:.0f}, {_estimate(p)}"
        yield f"Assumed: {basis}, {priced}. Not peer reviewed."
    if p.below_smoothing:
        yield "So narrow a simulator needs an inhomogeneous SIS assumption."
    if p.at_edge:
        yield "β is at the edge of the estimator's model."


def _estimate(p: Security | Inherited | OtherLattice) -> str:
    source = f" ({estimate_source(p.backend, p.commit)})" * (p.backend == "sage")
    return f"{p.cost_model} costs{source}"


def _scope(p: Security) -> Iterator[str]:
    if not p.bits:
        return
    attack = "forgery" if p.zero_sig_bits == p.forgery_bits else "key recovery"
    yield f"Before any signature, {attack} costs {bits(p.zero_sig_bits)} bits."
    if p.total_signatures:
        keys = f"{words.count(p.short_lived_keys)} short-lived key{'s' * (p.short_lived_keys > 1)}"
        yield f"The figures are for the long-term key and {keys} of {bits(p.one_key_bits)} bits."
    elif p.key:
        yield "This holds for the key given alone."
    elif p.short_lived_keys == 1:
        yield "This is for one short-lived key."
    else:
        yield "The long-term key is not counted."


def _inherited(p: Inherited) -> Table:
    row = {"bits": bits(p.bits), "at 2β": bits(p.bits_2beta), **_attacks(p)}
    notes = [f"The cheaper attack, at {_estimate(p)}, for up to 2⁶⁴ attempts to sign."]
    if p.dithered:
        notes.append(f"It inherits {p.analysis}'s analysis, if no token is reused or disclosed.")
    title, _, caveats = others.described(p)
    notes = [" ".join([*notes, *caveats])]
    return _table(title, [row | {"bytes": f"{p.signature_bytes:,}"}], notes)


def _lattice(p: OtherLattice) -> Table:
    row = {"supported bits": bits(p.bits), "at 2β": bits(p.bits_2beta), **_attacks(p)}
    row |= {"simulator width": shown(p.simulator), "smoothing width": shown(p.smoothing_width)}
    notes = [*_bound(p), others.key_width(vars(p)), others.ANOTHER]
    return _table(others.described(p)[0], [row], [" ".join(notes)])


def _attacks(p: Inherited | OtherLattice) -> dict[str, str]:
    return {"forgery": bits(p.forgery_bits), "key recovery": bits(p.key_recovery_bits)}

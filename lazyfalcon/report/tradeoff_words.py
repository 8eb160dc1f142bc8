"""The results of `tradeoff` in words: each figure, the keys that it covers, and what it assumes."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lazyfalcon import falcon, renyi
from lazyfalcon.renyi.table import CAVEAT
from lazyfalcon.report.table1 import estimate_source
from lazyfalcon.tradeoff import Security, Sweep, sample

PAPERS = "Paper's formula (not supported by its proof)"
NOTABLE = 0.01  # a rejection rate that is worth a remark
BASES = {
    "box": "Nearest-plane divergence, in the uniform-cell model.",
    "parallelepiped": "Bound for any parallelepiped, in the uniform-cell model.",
    "corrected-lemma": "Corrected Lemma 1, as ‖x‖max is enforced.",
    "none": "No bound that applies leaves any bits. That is not an attack.",
}
FORGERY = {
    "outside-model": "Outside the estimator's model: the acceptance bound or the simulator is as "
    "long as q, or has no finite estimate.",
    "trivial": "The acceptance bound is q·√(n/12) or more, so the hash itself is a forgery.",
}
AT_BETA = "Forgery is priced at β, as Falcon does."
CEILING = "No Rényi proof with a spherical simulator certifies more than λ₀ − Q·KL."
LEAK = "Bits per signature, in the uniform-cell model."
NONE_ADMITTED = "No sample key is admitted, so the cost of admission has no bound."
_ATTACKS = {
    "usvp": "Primal uSVP.",
    "decoding": "Primal decoding.",
    "specification": "The specification's attack.",
}
_REDRAWS = "The cost of redrawing at ‖x‖max is bounded and counted."
_WHOLE = (
    "The whole scheme, by a union bound: the long-term key, and K short-lived keys for the total "
    "and its burnt tokens."
)
_ALL_KEYS = "The worst pair of Gram–Schmidt norms that Falcon allows bounds every key."
_ADMISSION = (
    "Only keys whose own bound reaches min_key_bits may sign. Their share is the 95% lower limit "
    f"from {sample.SIZE} sample keys, and its cost is counted."
)


class Figure(NamedTuple):
    """One line of a report."""

    figure: str
    value: str
    covers: str
    assumptions: str


def point_text(point: Security) -> str:
    """What `print` shows: a line for each figure."""
    return lines_text(title(vars(point)), figures(vars(point)), [CAVEAT])


def lines_text(heading: str, lines: list[Figure], notes: list[str]) -> str:
    """A heading, a line for each figure, and notes."""
    return "\n".join((heading, *("{}: {} ({}). {}".format(*line) for line in lines), *notes))


def grid_title(grid: Sweep) -> str:
    """The method and the other inputs that all points share."""
    return setting(vars(grid.point(0, 0)))


def setting(p: Mapping[str, Any]) -> str:
    """The inputs other than σ and Q."""
    parts = [p["preimage"], f"n = {p['n']}"]
    parts += [f"‖x‖ ≤ {p['max_preimage_norm']:g}"] if p["max_preimage_norm"] else []
    parts += [f"key {p['key']}"] if p["key"] else []
    if p["total_signatures"]:
        parts.append(f"{count(p['total_signatures'])} signatures in all")
    elif p["short_lived_keys"] > 1:
        parts.append(f"{count(p['short_lived_keys'])} short-lived keys")
    parts += [p["cost_model"]] if p["cost_model"] != "matzov" else []
    return ", ".join(parts)


def title(p: Mapping[str, Any]) -> str:
    """The inputs of a point."""
    return f"σ = {p['sigma']:g}, Q = {p['signatures']:,}: {setting(p)}"


def down(values: Any) -> Any:
    """Supported figures to two decimals, rounded down so that no missed target seems met."""
    return np.floor(values * 100) / 100


def bits(value: float | None) -> str:
    """A supported figure."""
    return shown(value and down(value))


def count(number: int) -> str:
    """A number of keys or signatures. A large power of two is written as one."""
    return (
        f"2^{number.bit_length() - 1}"
        if number > 2**16 and number.bit_count() == 1
        else f"{number:,}"
    )


def coverage(p: Security) -> str:
    """The keys that a figure holds for, with the lower limit on their share if not all."""
    if not p.admitted_share or p.admitted_share == 1:
        return p.covers
    return f"admitted ≥ {math.floor(100 * p.admitted_share)}%"


def beside(p: Mapping[str, Any]) -> str:
    """The supported bits, and the paper's in brackets."""
    return f"{bits(p['bits'])} ({shown(p['paper_bits'])})"


def figures(p: Mapping[str, Any]) -> list[Figure]:
    """The lines for the fields of a `Security`."""
    covers, own = p["covers"], p["key"] is not None
    typical, floor_key = ("one key",) * 2 if own else ("typical key", "sample key")
    floor = CEILING
    floor += "" if own else " This is for one sample key, which caps any claim that covers it."
    floor += " It is for the whole cell, before redraws." if p["max_preimage_norm"] else ""
    floor += " It is for one short-lived key." if p["short_lived_keys"] > 1 else ""
    order = "The best on a grid."
    if _by_threshold(p):
        order = "Each key has its own. This is the weakest admitted sample key's."
    papers = "Table 1's λ₀ − Q·Eq. 11, at this method's preimage lengths."
    lesser = f"{recovery(p)} λ₀ is the lesser of these two."
    whole = "With the short-lived key and its certificate: what `sign` writes."
    work = "Offline, counting keys that are not admitted. A signature also takes a token."
    burnt = "Predicted share of tokens burnt: too long, or not encodable."
    size = f"Predicted mean in the {p['encoding']} encoding, without key or certificate."
    papers, bound = f"{papers} Not supported by its proof.", f"β² = {p['squared_bound']}."
    lines = [
        ("supported bits", bits(p["bits"]), covers, _supported(p)),
        ("supported at 2β", bits(p["bits_2beta"]), covers, doubled(p)),
        ("paper's formula", shown(p["paper_bits"]), "typical key", papers),
        ("ceiling", shown(p["ceiling"]), floor_key, floor),
        ("KL floor", shown(p["kl_floor"], ".4g"), floor_key, LEAK),
        ("order a", shown(p["order"], ".4g"), covers, order),
        ("simulator width τ", shown(p["simulator"]), covers, "A standard deviation, like σ."),
        ("forgery bits", shown(p["forgery_bits"]), "all keys", forgery(p)),
        ("key recovery bits", shown(p["key_recovery_bits"]), "all keys", lesser),
        ("acceptance bound β", shown(p["acceptance_bound"]), "all keys", bound),
        ("rejection rate", shown(p["rejection_rate"], ".1e"), typical, burnt),
        ("signature bytes", shown(p["signature_bytes"], ".1f"), "typical key", size),
        ("whole signature bytes", shown(p["whole_signature_bytes"], ".1f"), "typical key", whole),
        ("keygens per signature", shown(p["keygens_per_signature"], ".3g"), covers, work),
        ("Falcon verifier", "accepts" if p["falcon_verifier"] else "no", "all keys", _verifier(p)),
    ]
    if p["min_key_bits"] is not None:
        text = "The figures above are this key's own, whether or not the set admits it."
        text = text if own else _ADMISSION
        if p["admitted_share"] == 1:
            text = "The bound for all keys reaches min_key_bits, so every key is admitted."
        elif p["admitted_share"] is not None:
            text += f" It is at least {math.floor(100 * p['admitted_share'])}%."
        lines.insert(5, ("min_key_bits", f"{p['min_key_bits']:g}", covers, text))
    if p["total_signatures"]:
        short = f"Each of the K = {p['short_lived_keys']:,} that the total takes."
        long = "Plain Falcon, which signs the certificates, by its cheapest attack."
        lines[1:1] = [
            ("one short-lived key", bits(p["one_key_bits"]), covers, short),
            ("long-term key", bits(p["long_term_bits"]), "all keys", long),
        ]
    return [Figure(*line) for line in lines]


def estimate(p: Mapping[str, Any]) -> str:
    """Where the costs of attacks come from."""
    return f"Cost model {p['cost_model']}. Estimator: {estimate_source(p['backend'], p['commit'])}."


def forgery(p: Mapping[str, Any]) -> str:
    """How forgery is priced."""
    return f"SIS at the larger of β and √m·τ. {estimate(p)}"


def recovery(p: Mapping[str, Any]) -> str:
    """The attack on the key."""
    return _ATTACKS[p["key_recovery_attack"]]


def doubled(p: Mapping[str, Any]) -> str:
    """What the figure at 2β is, or why there is none."""
    if p["bits_2beta"] is None:
        return "2β is outside the estimator's model, so the reduction to plain SIS gives nothing."
    text = "The same, with forgery priced at 2β, as the reduction to plain SIS needs."
    return text + " But that reduction also needs a wider simulator." * bool(
        p.get("below_smoothing")
    )


def covered(columns: Mapping[str, Any]) -> list[str]:
    """The keys that the supported figures of a grid cover."""
    return _distinct(columns["covers"][columns["bits"] > 0]) or _distinct(columns["covers"])


def caption(columns: Mapping[str, Any], inputs: str) -> str:
    """A grid's inputs and assumptions, short enough to stand under a figure."""
    bounds = _distinct(columns["squared_bound"][:, 0])
    parts = [inputs, f"β² = {bounds[0]}" if len(bounds) == 1 else "β = 1.1 × typical length"]
    model = "uniform-cell model"
    model += " or corrected Lemma 1" * bool((columns["basis"] == "corrected-lemma").any())
    parts += [f"supported bound: {model}, forgery priced at β, not peer reviewed"]
    if (low := columns["sigma"][columns["below_smoothing"]]).size:
        parts.append(f"up to σ = {low.max():.0f} it rests on inhomogeneous SIS")
    if (outside := columns["sigma"][np.isnan(columns["bits"])]).size:
        parts.append(f"outside the estimator's model from σ = {outside.min():.0f}")
    if (burning := columns["sigma"][columns["rejection_rate"] > NOTABLE]).size:
        span = f"{burning.min():.0f} to {burning.max():.0f}"
        parts.append(f"over {NOTABLE:.0%} of attempts are rejected for σ = {span}")
    return "; ".join([*parts, "the paper's formula takes this method's preimage lengths"]) + "."


def narrow(n: int) -> str:
    """What a figure assumes if its simulator is below the smoothing width."""
    return below(renyi.smoothing_width(n))


def below(width: float) -> str:
    """The same, for any smoothing width."""
    return (
        f"The simulator is below the smoothing width {width:.2f}, so the hash "
        "cannot be programmed and the figures rest on an inhomogeneous SIS assumption."
    )


def narrow_up_to(sigma: float, n: int) -> str:
    """The note for the rows whose simulator is below the smoothing width."""
    return f"Up to σ = {sigma:g}: {narrow(n)}"


def grid_notes(columns: Mapping[str, Any]) -> list[str]:
    """The assumptions of the supported figures in a grid. The last note is on the paper's."""
    covers = covered(columns)
    bases = [basis for basis in _distinct(columns["basis"]) if basis != "none"]
    notes = [f"The supported bits cover {' or '.join(covers)}. {AT_BETA}"]
    notes[0] += "".join(f" {BASES[basis]}" for basis in bases)
    notes += [_WHOLE] if columns["total_signatures"].item(0) else []
    notes += [_ADMISSION] if "admitted keys" in covers else []
    notes += [f"0: {BASES['none']}"] if (columns["bits"] == 0).any() else []
    if (low := columns["sigma"][columns["below_smoothing"]]).size:
        notes.append(narrow_up_to(low.max(), columns["n"].item(0)))
    notes += [f"{k}: {text}" for k, text in FORGERY.items() if (columns["forgery"] == k).any()]
    return [*notes, CAVEAT]


def _supported(p: Mapping[str, Any]) -> str:
    if p["forgery"] in FORGERY:
        return FORGERY[p["forgery"]]
    if p["admitted_share"] == 0:
        return NONE_ADMITTED
    parts = [BASES[p["basis"]] if p["signatures"] else "λ₀, as nothing is signed."]
    if p["basis"] == "box" and p["key"] is None and not _by_threshold(p):
        parts.append(_ALL_KEYS)
    if p["basis"] in ("box", "parallelepiped") and p["max_preimage_norm"]:
        parts.append(_REDRAWS)
    if p["basis"] != "none":
        parts.append(AT_BETA)
    elif p["signatures"] and (p["preimage"], p["covers"]) == ("hybrid", "all keys"):
        parts.append("Hybrid has a bound only for one key or for admitted keys.")
    if p["below_smoothing"]:
        parts.append(narrow(p["n"]))
    if p["total_signatures"]:
        parts.append(_WHOLE)
    elif p["short_lived_keys"] > 1:
        parts.append("log₂K bits are taken off for the keys. The long-term key is not counted.")
    elif p["bits"] and p["key"] is None:
        parts.append("One short-lived key is under attack: K of them cost log₂K bits.")
    if p["rejection_rate"] > NOTABLE:
        parts.append(f"But {p['rejection_rate']:.0%} of the tokens are burnt and sign nothing.")
    return " ".join(parts)


def _by_threshold(p: Mapping[str, Any]) -> bool:
    """Whether the figure comes from admitted keys' own bounds."""
    selects = p["admitted_share"] is not None and p["admitted_share"] < 1
    return selects and p["basis"] in ("box", "parallelepiped")


def _verifier(p: Mapping[str, Any]) -> str:
    falcons = falcon.parameters(p["n"]).squared_bound
    if p["squared_bound"] > falcons:
        return f"Unmodified, it accepts squared norms up to {falcons} only."
    if not p["falcon_verifier"]:
        return f"Unmodified, it cannot read the {p['encoding']} encoding."
    if p["squared_bound"] < falcons:
        return (
            "But the bits above need this β. Against Falcon's own, longer bound, ask again with "
            f"the squared bound {falcons}."
        )
    return "Every signature is an ordinary Falcon signature under the short-lived key."


def shown(value: float | None, format: str = ".2f") -> str:
    """A figure, or a dash for none."""
    return "–" if value is None else f"{value:{format}}"


def _distinct(values: Any) -> list[str]:
    return sorted(set(np.ravel(values).tolist()))

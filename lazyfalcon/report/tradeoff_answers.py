"""A solver's answer in sentences: what was found or missed, and on what conditions."""

import math

from lazyfalcon.report.tradeoff_words import bits, count, narrow
from lazyfalcon.tradeoff import Solution
from lazyfalcon.tradeoff.curve import LEAST_SHARE

_EDGE = (
    "This answer lies at the edge of the estimator's model, which ends where β reaches q. The "
    "search stops there, and attacks that the model does not know gain as β nears q."
)
_SMOOTH_ONLY = (
    "A σ is offered only if its simulator is sure to be wide enough to program the hash. "
    "--no-smooth, or smooth=False, adds smaller σ under an inhomogeneous SIS assumption."
)


def answer_text(answer: Solution) -> str:
    """What `print` shows: the answer, the command that makes its key, and its figures."""
    others = (
        f"{each.scheme}: {bits(each.bits)} bits by the cheapest attack, in {each.signature_bytes} "
        "bytes."
        for each in answer.alternatives
    )
    return "\n".join(filter(None, (*summary(answer), command(answer), *others, str(answer.point))))


def command(answer: Solution) -> str:
    """The command that makes a key for the set. It is empty if there is none to make."""
    usable = answer.reached and not answer.point.key
    return f"lazyfalcon keygen --scheme {answer.params} --out NAME" if usable else ""


def summary(answer: Solution) -> list[str]:
    """The answer in sentences."""
    p, goal = answer.point, f"{answer.target:g} bits"
    at = f"σ = {p.sigma:g} and Q = {p.signatures:,}"
    has = f"{bits(p.bits)} supported bits for {p.covers}"
    whole = f"{p.whole_signature_bytes:,.0f}"
    if total := p.total_signatures:
        goal += f" over {count(total)} signatures"
        at = f"n = {p.n}, {at}"
        has += f", in {whole} bytes"
    else:
        has += f", in {p.signature_bytes:.0f} bytes, or {whole} with the key and its certificate"
    if not answer.reached:
        no = "No σ reaches" if answer.searched else f"σ = {p.sigma:g} does not reach"
        no += f" {goal}"
        any_q = total and answer.question in ("largest-q", "shortest-whole")
        if not any_q:
            no += f" {'even ' * (answer.question == 'largest-q')}at Q = {p.signatures:,}"
        if p.bits is None:
            return [f"{no}: the set is outside the estimator's model."]
        if p.admitted_share is not None and p.admitted_share < LEAST_SHARE:
            return [f"{no}: min_key_bits = {p.min_key_bits:g} admits too few keys."]
        if not p.bits:
            return [f"{no}: no bound that applies leaves any bits."]
        if p.rejection_rate > answer.max_rejection:
            rate = f"at {at} it is {p.rejection_rate:.2g}, with {has}"
            return [f"{no} with a rejection rate up to {answer.max_rejection:g}: {rate}."]
        if p.bits >= answer.target:  # only its simulator is in the way
            return [f"σ is too small to be offered, though {at} give {has}.", _SMOOTH_ONLY]
        best = "found" if any_q else "that can be had"
        return [f"{no}. The best {best} is {has}, at {at}.", *_provisos(answer)]
    where = f"n = {p.n} and " * bool(total) + f"σ = {p.sigma:g}"
    lead = {
        "largest-q": f"The largest Q for {goal} is {p.signatures:,}, at {where}",
        "sigma-range": f"The most bits for Q = {p.signatures:,} are at {where}",
        "shortest": f"The shortest signature for {goal} is at {at}",
        "shortest-whole": f"The shortest whole signature for {goal}, at its largest Q, is at {at}",
    }[answer.question]
    lines = [f"{lead}: {has}."]
    if answer.at_most_tokens:
        lines.append("That is the most tokens that a signer holds. The bound may allow more.")
    if answer.searched:
        spans = (f"{low:g}" if low == high else f"{low:g} to {high:g}" for low, high in answer.runs)
        lines.append(f"Whole σ that reach {goal} at this Q: {', '.join(spans)}.")
    return [*lines, *_provisos(answer)]


def _provisos(answer: Solution) -> list[str]:
    p, lines = answer.point, []
    if p.below_smoothing:
        lines.append(narrow(p.n))
    elif answer.smooth and answer.searched:
        lines.append(_SMOOTH_ONLY)
    if p.admitted_share is not None and 0 < p.admitted_share < 1:
        lines.append(
            f"At least {math.floor(100 * p.admitted_share)}% of keys are admitted. "
            "--min-key-bits 0, or min_key_bits=None, solves for all keys."
        )
    if answer.at_edge:
        lines.append(_EDGE)
    if p.total_signatures is None and p.short_lived_keys == 1:
        lines.append(
            "This is for one short-lived key, and each doubling of the keys costs a bit. "
            "--total-signatures, or total_signatures, solves for the whole scheme."
        )
    if p.key:
        lines.append("This holds for the key given, and not for one that keygen makes.")
    return lines

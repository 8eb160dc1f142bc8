"""The inverse questions: how many signatures, how much noise, and how few bytes.

λ₀ falls in steps, a block size at a time, so bits against σ are a saw and no root finder is safe.
The solvers try every whole σ up to q/√m, from where no set is in the estimator's model. Bits never
rise with β, so each σ gets the least β that burns few enough tokens.
"""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from lazyfalcon import checks, fewtimes
from lazyfalcon.arrays import Floats
from lazyfalcon.display import Result
from lazyfalcon.errors import InvalidInput
from lazyfalcon.fewtimes.figure5 import MAX_NOISE_IN_MEMORY
from lazyfalcon.gaussian import noise
from lazyfalcon.ring import q
from lazyfalcon.tradeoff import inherited, sample
from lazyfalcon.tradeoff.assumptions import EVERY_THRESHOLD, Assumptions, check_degree
from lazyfalcon.tradeoff.curve import Curve, curves
from lazyfalcon.tradeoff.grid import costs, tabulate
from lazyfalcon.tradeoff.results import MAX_REJECTION, Security, check_smooth, check_target

_FIXING_DEGREE = "n", "key", "max_preimage_norm"


@dataclass(frozen=True)
class Solution(Result):
    """An answer. If the target is not `reached`, `point` is the best that can be had.

    `sigmas` are all the σ tried that meet the target at `point.signatures`. For a total of
    signatures, `alternatives` are plain and dithered Falcon, which need no short-lived keys.
    """

    question: str
    target: float
    reached: bool
    point: Security
    sigmas: tuple[float, ...] = field(repr=False)
    searched: bool
    max_rejection: float
    smooth: bool
    alternatives: tuple[inherited.Inherited, ...] = field(default=(), repr=False)

    _shown_by = "tradeoff:solution"

    @property
    def params(self) -> fewtimes.Params | None:
        """The set to sign with, or None if the target is not reached."""
        return self.point.params if self.reached else None

    @property
    def at_edge(self) -> bool:
        """Whether β is within 5% of q, where the estimator's model ends."""
        return self.point.at_edge

    @property
    def at_most_tokens(self) -> bool:
        """Whether the search for Q ended at the most tokens that a signer holds."""
        searched = self.question in ("largest-q", "shortest-whole")
        return searched and self.point.signatures == most_signatures(self.point.n)

    @property
    def runs(self) -> list[tuple[float, float]]:
        """`sigmas` as unbroken runs of whole numbers, each as its two ends."""
        groups = itertools.groupby(enumerate(self.sigmas), lambda pair: pair[1] - pair[0])
        return [(run[0][1], run[-1][1]) for run in (list(group) for _, group in groups)]

    @property
    def sigma_range(self) -> tuple[float, float] | None:
        """The ends of the longest run: every whole σ between them meets the target."""
        return max(self.runs, key=lambda run: run[1] - run[0], default=None)

    def summary(self) -> list[str]:
        """The answer in sentences."""
        return list(self._report("tradeoff_answers:summary"))

    def __str__(self) -> str:
        return str(self._report("tradeoff_answers:answer_text"))


def largest_q(bits: float, sigma: float | None = None, **options: Any) -> Solution:
    """The most signatures per key that keep `bits`, at this σ or else at the best whole σ.

    Each solver takes the options of `security`, and searches `squared_bound` and `min_key_bits`
    unless they are given. With `total_signatures` it takes the least degree that reaches `bits`.

    It offers only sets that burn at most `max_rejection` of their tokens, and whose simulator is
    wide enough to program the hash. `smooth=False` adds narrower ones, whose figures rest on an
    inhomogeneous SIS assumption.
    """
    for search in _searches(bits, sigma, options):
        if most := search.most_signatures(search.curves):
            break
    return search.answer("largest-q", most or search.strongest_count())


def sigma_range(bits: float, signatures: int, **options: Any) -> Solution:
    """Every whole σ that keeps `bits` after Q signatures, and the set with the most bits."""
    return _at_count("sigma-range", bits, signatures, options)


def shortest_signature(bits: float, signatures: int | None = None, **options: Any) -> Solution:
    """The set with the fewest bytes that keeps `bits` after Q signatures.

    Unless an encoding or Falcon's bound is asked for, the encoding is the shortest one too. With
    `total_signatures`, Q may be left out: it is then the largest at the fewest whole bytes.
    """
    if signatures is not None:
        return _at_count("shortest", bits, signatures, options)
    if options.get("total_signatures") is None:
        raise InvalidInput("the shortest signature needs Q, or a total of signatures")
    for search in _searches(bits, None, options):
        for _, group in itertools.groupby(search.offers, lambda o: round(o.size)):
            if most := search.most_signatures([offer.curve for offer in group]):
                return search.answer("shortest-whole", most)
    return search.answer("shortest-whole", search.strongest_count())


def recommended(n: int = 1024) -> Solution:
    """The largest Q for n/4 bits and all keys, with signatures that Falcon's verifier accepts."""
    return largest_q(check_degree(n) / 4, n=n, squared_bound="falcon", min_key_bits=None)


def most_signatures(n: int) -> int:
    """The most tokens that a signer holds."""
    return MAX_NOISE_IN_MEMORY // (2 * n)


def _at_count(question: str, bits: float, signatures: int, options: dict[str, Any]) -> Solution:
    for search in _searches(bits, None, options):
        count = checks.integer("signatures", signatures, 1, most_signatures(search.assumed.set.n))
        if any(search.meets(curve, count) for curve in search.curves):
            break
    return search.answer(question, count)


def _searches(bits: float, sigma: float | None, options: dict[str, Any]) -> Iterator["_Search"]:
    """One for each degree that may be chosen, the least first."""
    fixed = any(options.get(name) is not None for name in _FIXING_DEGREE)
    fixed |= not isinstance(options.get("squared_bound"), str | None)
    if fixed or options.get("total_signatures") is None:
        yield _Search(bits, sigma, **options)
    else:
        yield from (_Search(bits, sigma, **options | {"n": n}) for n in sample.DEGREES)


class _Offer(NamedTuple):
    size: float
    given: Mapping[str, Any]
    curve: Curve


class _Search:
    """The curves that a solver may offer: each σ as it is, and with admission if that is free."""

    def __init__(self, bits: float, sigma: float | None, **options: Any) -> None:
        most, smooth = options.pop("max_rejection", MAX_REJECTION), options.pop("smooth", True)
        asked, self.target = Assumptions.of(**options), check_target(bits)
        self.assumed = dataclasses.replace(asked, admission_choices=None)
        self.max_rejection = checks.real("max_rejection", most, above=0, at_most=0.5)
        self.searched, self.smooth = sigma is None, check_smooth(smooth)
        if asked.key and asked.set.min_key_bits is not None:
            raise InvalidInput("a solver takes key or min_key_bits, not both")
        tried = (
            np.arange(2.0, q / math.sqrt(2 * asked.set.n))
            if sigma is None
            else np.array([noise.check_sigma(sigma)])
        )
        rows = curves(self.assumed, tried)
        if not asked.given.get("squared_bound"):
            if self.smooth and self.searched:
                rows = [row for row in rows if row.is_smooth]
            rows = curves(self.assumed, *self._least_bounds(rows))
        self._rows, self._costs = rows, costs(self.assumed, rows)
        rates = self._costs["rejection_rate"]
        self._rates = {row.sigma: rate for row, rate in zip(rows, rates.tolist(), strict=True)}
        inside = [(rate, row) for rate, row in zip(rates, rows, strict=True) if row.levels[0] > 0]
        usable = [row for rate, row in inside if rate <= self.max_rejection]
        self.curves = [row for row in usable if not self.smooth or row.is_smooth]
        # What to show when no σ may be offered.
        self.nearest = usable[-1:] or [min(inside, key=lambda r: r[0], default=(0, rows[0]))[1]]
        if asked.key is None and isinstance(options.get("min_key_bits", "auto"), str):
            admitting = dataclasses.replace(asked, admission_choices=EVERY_THRESHOLD)
            for group in (self.curves, self.nearest):
                group += [dataclasses.replace(row, assumed=admitting) for row in group]
        self._one_key = cache(Curve.bits)

    def bits(self, curve: Curve, signatures: int) -> float:
        return self._whole(curve, self._one_key(curve, signatures), signatures)

    def meets(self, curve: Curve, signatures: int) -> bool:
        possible = self._whole(curve, curve.levels[0], signatures) >= self.target
        return possible and self.bits(curve, signatures) >= self.target

    def most_signatures(self, among: list[Curve]) -> int:
        """The largest Q that any curve allows, or 0. A coarse pass first spares most searches."""
        limit = min(most_signatures(self.assumed.set.n), self.assumed.total_signatures or 2**64)
        most = 0
        for curve in (*among[::-32], *among[::-1]):
            while start := self._next_hit(curve, most + 1, limit):
                most = self._last_hit(curve, start, limit)
        return most

    def strongest_count(self) -> int:
        """The Q with the most bits. For a total, a second signature per key can halve the keys."""
        total = self.assumed.total_signatures or 1
        coarse = self.curves[::-16] or self.nearest
        counts = range(1, min(total, 32) + 1)
        return max(counts, key=lambda Q: max(self.bits(curve, Q) for curve in coarse))

    @cached_property
    def offers(self) -> list[_Offer]:
        """Each curve in each encoding that may be chosen and holds it, the shortest first."""
        choices, offers = [(self.assumed.given, self._costs)], []
        if self.assumed.any_encoding:
            other = dataclasses.replace(
                self.assumed, given={**self.assumed.given, "encoding": "alternative"}
            )
            choices.append((other.given, costs(other, self._rows)))
        for given, found in choices:
            rows = zip(
                found["sigma"], found["signature_bytes"], found["rejection_rate"], strict=True
            )
            sizes = {sigma: size for sigma, size, rate in rows if rate <= self.max_rejection}
            offers += [_Offer(sizes[c.sigma], given, c) for c in self.curves if c.sigma in sizes]
        return sorted(offers, key=lambda offer: offer.size)

    def answer(self, question: str, count: int) -> Solution:
        good = [curve for curve in self.curves if self.meets(curve, count)]
        given = self.assumed.given
        if good and question in ("shortest", "shortest-whole"):
            offers = [offer for offer in self.offers if self.meets(offer.curve, count)]
            size = round if question == "shortest-whole" else float
            ties = [offer for offer in offers if size(offer.size) == size(offers[0].size)]
            chosen = self._plainest([offer.curve for offer in ties], count)
            given = next(offer.given for offer in ties if offer.curve is chosen)
        elif good and question == "largest-q":
            chosen = self._plainest(good, count)
        else:
            chosen = max(good or self.curves or self.nearest, key=lambda c: self.bits(c, count))
        counts, assumed = np.array([count], np.float64), self.assumed
        if not math.isnan(threshold := chosen.admission(counts).threshold[0]):
            assumed = dataclasses.replace(assumed, set=assumed.set.admitting(threshold))
        assumed = dataclasses.replace(assumed, given=given)
        chosen = dataclasses.replace(chosen, assumed=assumed)
        point = tabulate(assumed, [chosen], counts).point(0, 0)
        sigmas = tuple(sorted({curve.sigma for curve in good}))
        asked = self.searched, self.max_rejection, self.smooth
        others = inherited.alternatives(self.target, assumed) if assumed.total_signatures else ()
        return Solution(question, self.target, bool(good), point, sigmas, *asked, others)

    def _least_bounds(self, rows: list[Curve]) -> tuple[Floats, Any]:
        """Each σ, and the least β² that burns few enough tokens, with those that do not fit."""
        sigma = np.array([row.sigma for row in rows])
        fits = np.array([self.assumed.at(row.sigma, row.squared_bound).fit_rate for row in rows])
        spare = (self.max_rejection - (1 - fits)) / np.maximum(fits, 1e-9)
        rate = np.where(spare > 0, spare, self.max_rejection)
        return sigma, self.assumed.spectra.least_bound(sigma, rate).astype(np.int64)

    def _whole(self, curve: Curve, bits: float, signatures: int) -> float:
        keys = self.assumed.keys(np.float64(signatures), self._rates[curve.sigma])
        return float(self.assumed.whole(bits, keys))

    def _next_hit(self, curve: Curve, count: float, limit: int) -> int:
        """The least Q from `count` to `limit` that meets the target, or 0.

        One key's bits never rise with Q, so only a Q that needs fewer keys can end a miss.
        """
        count = self._few_enough_keys(curve, curve.levels[0], count)
        while count <= limit and not self.meets(curve, int(count)):
            if self.assumed.total_signatures is None:
                return 0
            count = self._few_enough_keys(curve, self._one_key(curve, int(count)), count + 1)
        return int(count) if count <= limit else 0

    def _few_enough_keys(self, curve: Curve, bits: float, count: float) -> float:
        """The least Q from `count` on at which keys of so many bits could reach the target."""
        if self.assumed.total_signatures is None:
            return count
        total = int(self.assumed.tokens(self._rates[curve.sigma]))
        spare = 1 - 2 ** (self.target - self.assumed.long_term_bits[0])
        keys = 2 ** (bits - self.target) * spare * (1 + 1e-9)
        return max(count, -(-total // int(keys))) if keys >= 1 else math.inf

    def _last_hit(self, curve: Curve, low: int, high: int) -> int:
        """A Q from `low` on that meets the target, and is `high` or followed by a miss."""
        step = 1
        while low + step <= high and self.meets(curve, low + step):
            low, step = low + step, 2 * step
        counts = range(min(low + step, high + 1))
        return bisect.bisect(counts, False, low + 1, key=lambda Q: not self.meets(curve, Q)) - 1

    def _plainest(self, good: list[Curve], count: int) -> Curve:
        """The curve with the most bits, among those that need no admission if there are any."""
        plain = [curve for curve in good if curve.assumed.admission_choices is None]
        return max(plain or good, key=lambda curve: self.bits(curve, count))

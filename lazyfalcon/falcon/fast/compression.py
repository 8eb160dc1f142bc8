"""Compress and Decompress for whole batches, in array arithmetic.

A coefficient is a *head* (its sign and low bits), then its high part as that many zeros, then a
one, the *stop*. Both directions treat each stop together with the head that follows it.
"""

import contextlib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from lazyfalcon.arrays import Bools, Ints
from lazyfalcon.errors import InvalidSignature
from lazyfalcon.falcon.formats import BODY, Compressed, Encoding


def encode_many(encoding: Encoding, salts: Sequence[bytes], s2: Ints) -> list[bytes | None]:
    """`encoding.encode` for each salt and row."""
    if not isinstance(encoding, Compressed):
        return list(map(encoding.encode, salts, s2))
    bodies = compress_many(s2, encoding.low_bits, encoding.limit)
    size, first_byte = encoding.padded_bytes or 0, encoding.first_byte
    return [
        None
        if body is None or 0 < size < BODY + len(body)
        else (first_byte + salt + body).ljust(size, b"\0")
        for salt, body in zip(salts, bodies, strict=True)
    ]


def decode_many(encoding: Encoding, signatures: Sequence[bytes]) -> tuple[Ints, Bools]:
    """s₂ of each signature, and whether `encoding.decode` takes it. If not, its row is junk."""
    if isinstance(encoding, Compressed):
        first_byte, lengths, padded = encoding.first_byte, encoding.lengths, encoding.padded_bytes
        bodies = [
            s[BODY:]
            if s[:1] == first_byte and len(s) in lengths and (s[-1] or len(s) == padded)
            else b""
            for s in signatures
        ]
        return decompress_many(bodies, encoding.n, encoding.low_bits, encoding.limit)
    s2, valid = np.zeros((len(signatures), encoding.n), np.int64), np.zeros(len(signatures), bool)
    for k, signature in enumerate(signatures):
        with contextlib.suppress(InvalidSignature):
            s2[k], valid[k] = encoding.decode(signature)[1], True
    return s2, valid


def compress_many(s: Ints, low_bits: int, limit: int) -> list[bytes | None]:
    """The shortest encoding of each row, with None where a magnitude passes `limit`."""
    count, n = s.shape
    flat = s.ravel()  # NumPy finds the place of an extreme sooner than its value
    largest = max(-flat.item(flat.argmin()), flat.item(flat.argmax())) if s.size else 0
    if largest > limit:
        fits = (-limit <= s.min(axis=1)) & (s.max(axis=1) <= limit)
        fitting = iter(compress_many(s[fits], low_bits, limit))
        return [next(fitting) if ok else None for ok in fits]
    if count <= 4 and limit < 2**13 and limit >> low_bits < 64:  # arrays would not yet pay
        rows = _code_words(low_bits, limit).take(s).tolist()
        return [np.packbits(np.frombuffer(b"".join(row), np.uint8)).tobytes() for row in rows]
    if n % 2 or 2 * (low_bits + 2) + (largest >> low_bits) > 32:
        return _place(*_pieces(s, low_bits, 32))
    return _place(*_paired(*_pieces(flat.reshape(count, n), low_bits, 16)))


def _pieces(s: Ints, low_bits: int, width: int) -> tuple[Ints, Ints]:
    """For each coefficient, a stop and its head at the top of a word; and the bits to the next."""
    signed, word = s.astype(f"<i{width // 8}", order="C", copy=False), f"<u{width // 8}"
    magnitudes = np.abs(signed).view(word)
    pieces = magnitudes << width - low_bits
    pieces >>= 2
    pieces |= (signed.view(word) >> 1 | 1 << width - 1) & 3 << width - 2
    magnitudes >>= low_bits
    magnitudes += low_bits + 2
    return pieces, magnitudes


def _paired(pieces: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Each two pieces of 16 bits as one of 32, which halves the work of placing them.

    The arguments are overwritten.
    """
    pieces, lengths = pieces.view("<u4"), lengths.view("<u4")
    pairs, first = pieces & 0xFFFF0000, lengths & 0xFFFF
    pairs >>= first
    pieces <<= 16
    pairs |= pieces
    lengths >>= 16
    lengths += first
    return pairs, lengths


def _place(pieces: Ints, lengths: Ints) -> list[bytes | None]:
    """Each row's pieces of 32 bits, laid so far apart, less the first stop and with a last one."""
    count, n = pieces.shape
    wide, places = np.empty((2, count, n + 1), np.int64)
    wide[:, :n], wide[:, n] = pieces, 1 << 31
    places[:, 0], places[:, 1:] = 30, lengths  # the first stop falls just before the row
    np.add.accumulate(places, axis=1, out=places)  # now those of the pieces' last bits
    sizes = (places[:, n] - 23) // 8
    width = sizes.max(initial=0) // 4 + 3
    starts = np.arange(count) * width
    wide <<= ~places & 31
    places >>= 5
    places += starts[:, None]
    words = np.zeros(count * width, np.int64)  # each holds 32 bits, and above them the 32 before
    np.add.at(words, places.ravel(), wide.ravel())
    data = (words[1:] >> 32 | words[:-1]).astype(">u4").tobytes()
    spans = zip((4 * starts).tolist(), (4 * starts + sizes).tolist(), strict=True)
    return [data[start:end] for start, end in spans]


@lru_cache(maxsize=8)
def _code_words(low_bits: int, limit: int) -> NDArray[np.object_]:
    """Each coefficient's bits, one to a byte. Negative coefficients index from the end."""
    lows = [bytes(bits) for bits in islice(product((0, 1), repeat=low_bits), limit + 1)]
    codes = [low + bytes(high) + b"\1" for high in range((limit >> low_bits) + 1) for low in lows]
    signed = [b"\0" + code for code in codes[: limit + 1]] + [b"\1" + c for c in codes[limit:0:-1]]
    return np.array(signed, object)


def decompress_many(strings: list[bytes], n: int, low_bits: int, limit: int) -> tuple[Ints, Bools]:
    """Each string's polynomial, and whether it is valid. Batches of about 512 are fastest."""
    count, head = len(strings), low_bits + 1
    width = max(map(len, strings), default=0) + 5
    # A first byte holds the stop that comes before the first head.
    joined = b"\1".join([b"", *[string.ljust(width - 1, b"\0") for string in strings]]) + bytes(3)
    step, states = _scan(np.frombuffer(joined, np.uint8, count * width).reshape(count, width), head)
    stopped = states > head - step
    valid = np.array([np.count_nonzero(row) == n + 1 for row in stopped])
    if not valid.all():
        if not valid.any():
            return np.zeros((count, n), np.int32), valid
        # Any n + 1 stops keep the batch rectangular.
        stopped[~valid], states[~valid] = np.arange(stopped.shape[1]) <= n, head

    s = np.empty((count, n), np.int32)
    for first in range(0, count, 32):  # few enough rows to stay in the cache
        rows = slice(first, first + 32)
        digits = stopped[rows].ravel().nonzero()[0]
        starts = digits.astype(np.int32) * step + states[rows].take(digits) + (step - head)
        size = len(s[rows]) * width
        words = np.ndarray(size, ">i4", joined, first * width, strides=(1,)).astype(np.int32)
        heads = (words.take(starts >> 3) << (starts & 7)).reshape(-1, n + 1)
        starts, coded, after_last = starts.reshape(-1, n + 1), heads[:, :n], heads[:, n].tolist()
        high = starts[:, 1:] - starts[:, :-1] - (head + 1)
        np.minimum(high, (limit >> low_bits) + 1, out=high)
        magnitude = high << low_bits | coded >> 31 - low_bits & (1 << low_bits) - 1
        sign = coded >> 31  # 0 or −1
        shifted = magnitude + sign  # negative for minus zero alone
        np.bitwise_xor(shifted, sign, out=s[rows])
        if any(after_last) or shifted.view(np.uint32).max() >= limit:
            in_range = (magnitude.max(axis=1) <= limit) & (shifted.min(axis=1) >= 0)
            valid[rows] &= in_range & (heads[:, n] == 0)
    return s, valid


@cache
def _automaton(head: int) -> tuple[int, NDArray[np.uint8], list[list[int]]]:
    """Digits of `step` bits hold one stop at most. The state is the head's bits still to come."""
    step = min(8, 1 << head.bit_length() - 1)
    table, digit = np.mgrid[: head + 1, : 1 << step]
    for place in reversed(range(step)):
        table = np.where(table > 0, table - 1, (digit >> place & 1) * head)
    return step, table.astype(np.uint8), table.tolist()


def _scan(data: NDArray[np.uint8], head: int) -> tuple[int, NDArray[np.uint8]]:
    """The digit size, and the automaton's state after each digit of each row."""
    step, table, moves = _automaton(head)
    if step < 8:
        digits = data[:, :, None] >> np.arange(8 - step, -1, -step, dtype=np.uint8)
        data = (digits % (1 << step)).astype(np.uint8, copy=False).reshape(len(data), -1)
    if len(data) < 64:
        walked = bytearray()
        for row in data:
            state = 0
            walked += bytes([state := moves[state][digit] for digit in row.tobytes()])
        return step, np.frombuffer(walked, np.uint8).reshape(data.shape)
    columns = data.T.astype(np.intp, order="C")
    offsets = table.ravel().astype(np.intp) << step
    previous = np.zeros(len(data), np.intp)
    for column in columns:
        previous = offsets.take(column + previous, out=column, mode="wrap")
    columns >>= step
    return step, columns.astype(np.uint8).T.copy()

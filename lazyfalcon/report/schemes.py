"""The whole schemes side by side: bits, bytes and online time."""

from collections.abc import Mapping

from lazyfalcon import tradeoff
from lazyfalcon.compare import Comparison
from lazyfalcon.fewtimes.params import NAMED
from lazyfalcon.report import tradeoff_words as words
from lazyfalcon.report.tables import Column, Table

TOTAL = 2**64
WHOLE = ("falcon-512", *NAMED, "dithered-plane-512", "dithered-hybrid-512")
_NOTES = (
    "A few-times set changes its short-lived key after Q signatures, so its signature carries that "
    "key and a certificate. Its bits are those that a bound supports, in the uniform-cell model. "
    "The paper's formula is not supported by its proof.",
    "For plain and dithered Falcon, the bits are the cost of the cheapest attack, and no proved "
    "level. Neither our bounds nor dithered Falcon have been peer reviewed.",
)


def side_by_side(
    points: Mapping[str, tradeoff.Security | tradeoff.Inherited], comparison: Comparison
) -> Table:
    """A row for each point, priced at `TOTAL`, with the time measured under its name."""
    times = {row.scheme: row.online_ms for row in comparison.rows}
    rows = [
        {
            "scheme": name,
            "bits": point.bits and words.down(point.bits),
            "paper_bits": vars(point).get("paper_bits"),
            "signature_bytes": vars(point).get("whole_signature_bytes", point.signature_bytes),
            "online_ms": times[name],
        }
        for name, point in points.items()
    ]
    columns = (
        Column("scheme"),
        Column("bits", format=".2f"),
        Column("paper_bits", "paper's formula", ".2f", "bits"),
        Column("signature_bytes", "signature bytes", ",.0f"),
        Column("online_ms", "online ms", ".2f"),
    )
    timed = f"Sizes are predicted means. Times are for one message, here ({comparison.machine})."
    return Table("The whole schemes after 2⁶⁴ signatures", columns, rows, [*_NOTES, timed])

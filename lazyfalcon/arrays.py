"""Array types, and conversions to and from them. The last axis is a polynomial or a vector."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]
Complexes: TypeAlias = NDArray[np.complex128]


def as_array(values: ArrayLike) -> NDArray[Any]:
    """`np.asarray`, but rows of unequal lengths give an empty array, for the caller to refuse."""
    try:
        return np.asarray(values)
    except ValueError:
        return np.empty(0)


def plain(values: Any) -> Any:
    """A Python number for a single value, and otherwise the array."""
    return values if np.ndim(values) else np.asarray(values).item()


def squared_norms(vectors: Ints) -> Floats:
    """‖v‖² along the last axis, exact up to 2⁵³."""
    wide = vectors.astype(np.float64)
    norms: Floats = np.vecdot(wide, wide)
    return norms


def longer_rows(vectors: Ints, squared_bound: float) -> Ints:
    """The indices of the rows with ‖v‖² above the bound. Single precision clears the others."""
    rough = vectors.astype(np.float32)
    slack = (vectors.shape[1] + 4) * 2.0**-23  # twice its greatest relative error
    rows: Ints = (np.vecdot(rough, rough) >= squared_bound * (1 - slack)).nonzero()[0]
    return rows[squared_norms(vectors[rows]) > squared_bound] if len(rows) else rows

"""Several small categorical inputs that share one embedding table."""

from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from models.music.grid import Ints


class Fields:
    def __init__(self, **sizes: int) -> None:
        self._names = list(sizes)
        *offsets, self.size = accumulate(sizes.values(), initial=0)
        self._offsets = np.array(offsets)
        self._largest = np.array(list(sizes.values())) - 1

    def __len__(self) -> int:
        return len(self._names)

    def rows(self, shape: tuple[int, ...], **values: ArrayLike) -> Ints:
        """Table rows, [*shape, field]. A value past either end of its field counts as that end."""
        rows = np.empty((*shape, len(self._names)), dtype=np.int64)
        for column, name in enumerate(self._names):
            rows[..., column] = values[name]
        indices: Ints = np.minimum(np.maximum(rows, 0), self._largest) + self._offsets
        return indices

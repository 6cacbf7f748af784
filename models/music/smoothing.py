"""Viterbi searches."""

import numpy as np

from models.music.grid import Floats


def steadiest_path(scores: Floats, change_costs: Floats) -> list[int]:
    """The best label for each row of `scores`, when changing label on entering a row has a cost."""
    totals = scores.astype(float)
    for step in range(1, len(totals)):
        totals[step] += np.maximum(totals[step - 1], totals[step - 1].max() - change_costs[step])
    path = [int(totals[-1].argmax())]
    for step in range(len(totals) - 1, 0, -1):
        before = totals[step - 1]
        best = int(before.argmax())
        path.append(path[-1] if before[path[-1]] >= before[best] - change_costs[step] else best)
    return path[::-1]


def likeliest_path(opening: Floats, fits: Floats, moves: Floats) -> tuple[float, list[int]]:
    """The best score and its labels. `moves` is [row, label before, label], and `opening` is for before the first."""
    totals, before = opening, []
    for fit, move in zip(fits, moves, strict=True):
        options = totals[:, None] + move
        before.append(options.argmax(axis=0))
        totals = options.max(axis=0) + fit
    path = [int(totals.argmax())]
    for sources in before[:0:-1]:
        path.append(int(sources[path[-1]]))
    return float(totals.max()), path[::-1]

"""Finding the sections of an accompaniment that has no markers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models.form.likeness import Likeness
from models.form.roles import Role
from models.form.sections import Section
from models.music.grid import Floats
from models.music.timeline import Bar

FEWEST_BARS = 24  # fewer are one section
_LENGTH_COSTS = {1: 2.6, 2: 2.2, 3: 2.6, 4: 1.3, 5: 2.0, 6: 2.0, 7: 2.0, 8: 0.8, 9: 1.6, 10: 1.8, 12: 1.8}
_REACH = 160  # bars within which a repeat is looked for, so that time stays linear in length
_REPEAT_WORTH, _EDGE_WORTH, _BY_CHANCE = 1.6, 0.9, 0.7
_PLAYING_SHARE = 0.3  # of how alike two bars are
_SAME, _SAME_ENERGY = 0.8, 1.3
_LONGEST_SECTION = 17  # bars
_USUAL_FORM = [Role.VERSE, Role.CHORUS, Role.VERSE, Role.CHORUS, Role.BRIDGE, Role.CHORUS]


@dataclass
class _Piece:
    first: int
    count: int
    kind: int = 0  # those that share it are alike


def find_sections(likeness: Likeness, bars: Sequence[Bar], may_rest: bool) -> list[Section]:
    """With `may_rest`, an intro, an outro and instrumental links are among them."""
    pieces = _joined(_sorted_into_kinds(_cut(likeness), likeness))
    roles = _roles(pieces, likeness)
    seen: Counter[Role] = Counter()
    sections: list[Section] = []
    for piece, role in zip(pieces, roles, strict=True):
        own = bars[piece.first : piece.first + piece.count]
        role = role if may_rest or role.is_sung else Role.PART
        seen[role] += 1
        tune = f"{role} {piece.kind}" if role in (Role.BRIDGE, Role.PART) else role.value * role.is_sung
        sections.append(Section(f"{role} {seen[role]}" if role == Role.VERSE else role.value, role, tune, own))
    return sections


def _cut(likeness: Likeness) -> list[_Piece]:
    """Into pieces of likely lengths, that start where the playing changes and that come again elsewhere."""
    total = len(likeness.chords)
    repeats = {count: _best_repeats(likeness, count) for count in _LENGTH_COSTS if count <= total}
    best: list[tuple[float, int]] = [(0.0, 0)]
    for stop in range(1, total + 1):
        options = []
        for count in (count for count in repeats if count <= stop):
            first = stop - count
            worth = _REPEAT_WORTH * count * repeats[count][first] + _EDGE_WORTH * likeness.edges[first]
            options.append((best[first][0] + worth - _LENGTH_COSTS[count], count))
        best.append(max(options))
    pieces = []
    while total:
        pieces.append(_Piece(total - best[total][1], best[total][1]))
        total = pieces[-1].first
    return pieces[::-1]


def _best_repeats(likeness: Likeness, count: int) -> Floats:
    """For the run of bars from each, how much more than by chance another run is like it."""
    both = np.column_stack([(1 - _PLAYING_SHARE) ** 0.5 * likeness.chords, _PLAYING_SHARE**0.5 * likeness.playing])
    best = np.zeros(len(both) - count + 1)
    for lag in range(max(count, 4), min(len(best), _REACH)):
        alike = np.convolve(np.einsum("ij,ij->i", both[lag:], both[:-lag]), np.ones(count) / count, mode="valid")
        for runs in (best[lag:], best[:-lag]):
            np.maximum(runs, alike, out=runs)
    worth: Floats = np.maximum(best - _BY_CHANCE, 0) * min(count / 8, 1) ** 0.5
    return worth


def _sorted_into_kinds(pieces: list[_Piece], likeness: Likeness) -> list[_Piece]:
    def alike(one: _Piece, other: _Piece) -> float:
        count = min(one.count, other.count)
        chords, playing = (
            measure(one.first, other.first, count) for measure in (likeness.chords_alike, likeness.playing_alike)
        )
        apart = abs(_energy(one, likeness) - _energy(other, likeness))
        comparable = 3 * count >= 2 * max(one.count, other.count)
        return comparable * (chords - 0.25 * max(0.8 - playing, 0) - 0.1 * max(apart - _SAME_ENERGY / 2, 0))

    for number, piece in enumerate(pieces):
        earlier = [(alike(piece, other), other.kind) for other in pieces[max(number - _REACH // 4, 0) : number]]
        score, kind = max(earlier, default=(0, 0))
        piece.kind = kind if score >= _SAME else number
    return pieces


def _joined(pieces: list[_Piece]) -> list[_Piece]:
    """A bar or two that stand alone lengthen the section before them."""
    joined = pieces[:1]
    for piece in pieces[1:]:
        if piece.count < 4 and joined[-1].count + piece.count <= _LONGEST_SECTION:
            joined[-1].count += piece.count
        else:
            joined.append(piece)
    return joined


def _energy(piece: _Piece, likeness: Likeness) -> float:
    return float(likeness.energy[piece.first : piece.first + piece.count].mean())


def _roles(pieces: list[_Piece], likeness: Likeness) -> list[Role]:
    """The chorus is the fullest kind that comes back, and the verse the first other."""
    uses = Counter(piece.kind for piece in pieces if piece.count >= 4)
    body = [piece for piece in pieces if uses[piece.kind] > 1 and piece.count > 5] or pieces
    kinds = list(dict.fromkeys(piece.kind for piece in body))

    def claim(kind: int) -> float:
        own = [piece for piece in body if piece.kind == kind]
        lateness = np.mean([piece.first for piece in own]) / len(likeness.energy)
        return float(np.mean([_energy(piece, likeness) for piece in own]) + 0.5 * np.log(len(own)) + lateness)

    chorus = max(kinds, key=claim)
    verse = next((kind for kind in kinds if kind != chorus), None)
    if verse is None:  # a song may have one verse, or its chords may never change
        lone = [p.kind for p in pieces if p.kind != chorus and p.count > 5 and p.first < body[0].first]
        verse = lone[-1] if lone else None
    first_sung = next(piece.first for piece in pieces if piece.kind in (verse, chorus))
    last_sung = max(piece.first for piece in pieces if uses[piece.kind] > 1 or piece.kind in (verse, chorus))
    leads_in = Counter(one.kind for one, other in pairwise(pieces) if other.kind == chorus)
    pre_chorus = next((k for k, n in leads_in.most_common() if n > 1 and k not in (verse, chorus)), None)

    roles: list[Role] = []
    for number, piece in enumerate(pieces):
        if piece.kind == chorus and verse is None:
            roles.append(_USUAL_FORM[sum(role in _USUAL_FORM for role in roles) % len(_USUAL_FORM)])
        elif piece.kind in (chorus, verse, pre_chorus):
            roles.append({pre_chorus: Role.PRE_CHORUS, verse: Role.VERSE, chorus: Role.CHORUS}[piece.kind])
        elif number == 0 and piece.first < first_sung:
            roles.append(Role.INTRO)
        elif number == len(pieces) - 1 and (piece.first > last_sung or piece.count < 6):
            roles.append(Role.OUTRO)
        elif roles[-1] == Role.CHORUS and number + 1 < len(pieces) and pieces[number + 1].kind == verse:
            roles.append(Role.INSTRUMENTAL)
        else:
            roles.append(Role.BRIDGE if Role.CHORUS in roles and uses[piece.kind] == 1 else Role.PART)
    return roles

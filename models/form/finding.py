"""Finding the sections of an accompaniment that has no markers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from models.form.likeness import Likeness
from models.form.roles import Role, name_of
from models.form.sections import Section
from models.music.grid import Floats
from models.music.timeline import Bar

FEWEST_BARS = 24  # fewer are one section
_LENGTH_COSTS = {1: 3.1, 2: 2.7, 3: 3.1, 4: 1.8, 5: 2.5, 6: 2.5, 7: 2.5, 8: 1.3, 9: 2.1, 10: 2.3, 12: 2.5}
_REACH = 160  # bars within which a repeat is looked for, so that time stays linear in length
_REPEAT_WORTH, _EDGE_WORTH, _BY_CHANCE = 3.0, 0.5, 0.7
_PLAYING_SHARE = 0.3  # of how alike two bars are
_SAME, _SAME_ENERGY = 0.8, 1.3
_LONGEST_SECTION, _LONGEST_INTRO = 17, 12  # bars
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
    letters: dict[int, str] = {}
    sections, verses = [], 0
    for piece, role in zip(pieces, roles, strict=True):
        own = bars[piece.first : piece.first + piece.count]
        role = role if may_rest or role.is_sung else Role.PART
        verses += role == Role.VERSE
        tune = role.value * role.is_sung
        if role == Role.PART:
            tune = letters.setdefault(piece.kind, "abcdefgh"[len(letters) % 8] + "'" * (len(letters) // 8))
        sections.append(Section(f"{role} {verses}" if role == Role.VERSE else name_of(role, tune), role, tune, own))
    return sections


def _cut(likeness: Likeness) -> list[_Piece]:
    """Into pieces of likely lengths, that start where the playing changes and that come again elsewhere."""
    total = len(likeness.chords)
    both = np.column_stack([(1 - _PLAYING_SHARE) ** 0.5 * likeness.chords, _PLAYING_SHARE**0.5 * likeness.playing])
    by_lag = {lag: np.einsum("ij,ij->i", both[lag:], both[:-lag]) for lag in range(4, min(total, _REACH))}
    repeats = {count: _best_repeats(by_lag, total, count) for count in _LENGTH_COSTS if count <= total}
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


def _best_repeats(by_lag: dict[int, Floats], total: int, count: int) -> Floats:
    """For the run of bars from each, how much more than by chance another run is like it."""
    best = np.zeros(total - count + 1)
    for lag in range(max(count, 4), min(len(best), _REACH)):
        alike = np.convolve(by_lag[lag], np.ones(count) / count, mode="valid")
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


def _chorus_and_verse(pieces: list[_Piece], likeness: Likeness) -> tuple[int, int | None]:
    """Their kinds. The chorus is the fullest that comes back, and the verse the first other."""
    uses = Counter(piece.kind for piece in pieces)
    body = [piece for piece in pieces if uses[piece.kind] > 1 and piece.count > 5] or pieces

    def claim(kind: int) -> float:
        own = [piece for piece in body if piece.kind == kind]
        lateness = np.mean([piece.first for piece in own]) / len(likeness.energy)
        return float(np.mean([_energy(piece, likeness) for piece in own]) + 0.5 * np.log(len(own)) + lateness)

    chorus = max(dict.fromkeys(piece.kind for piece in body), key=claim)
    # A song may have only one verse, or its chords may never change.
    lone = [piece for piece in pieces if piece.count > 5 and piece.first < body[0].first]
    return chorus, next((piece.kind for piece in (*body, *reversed(lone)) if piece.kind != chorus), None)


def _roles(pieces: list[_Piece], likeness: Likeness) -> list[Role]:
    kinds = [piece.kind for piece in pieces]
    chorus, verse = _chorus_and_verse(pieces, likeness)
    leads_in = Counter(one for one, other in pairwise(kinds) if other == chorus and one not in (verse, chorus))
    main = {kind: Role.PRE_CHORUS for kind, count in leads_in.most_common(1) if count > 1}
    main |= {kind: role for kind, role in ((verse, Role.VERSE), (chorus, Role.CHORUS)) if kind is not None}
    verse_runs = [len(list(run)) for kind, run in groupby(kinds) if kind == verse]
    # An intro often borrows the chords of the chorus, or adds a turn to those of the first verse.
    is_intro = (
        verse_runs[0] > max([2, *verse_runs[1:]]) if kinds[0] == verse else kinds[0] != chorus or bool(verse_runs)
    )

    roles: list[Role] = []
    for number, piece in enumerate(pieces):
        following = kinds[number + 1] if number + 1 < len(kinds) else None
        if number == 0 and is_intro and piece.count <= _LONGEST_INTRO:
            roles.append(Role.INTRO)
        elif piece.kind == chorus and verse is None:
            roles.append(_USUAL_FORM[sum(role in _USUAL_FORM for role in roles) % len(_USUAL_FORM)])
        elif piece.kind in main:
            roles.append(main[piece.kind])
        elif following is None:
            roles.append(Role.OUTRO)
        elif Role.CHORUS in roles[-1:] and (following == verse or piece.kind == kinds[0]):
            roles.append(Role.INSTRUMENTAL)
        else:
            is_bridge = Role.CHORUS in roles[-1:] and Role.BRIDGE not in roles and kinds.count(piece.kind) == 1
            roles.append(Role.BRIDGE if is_bridge else Role.PART)
    return roles

"""Whether each control moves its trait, and how well redone bars, variations and harmonies do what they are asked."""

from collections.abc import Sequence

import numpy as np

from benchmarks.melody import VOICE
from benchmarks.traits import traits
from benchmarks.windows import Window, arguments, windows
from bridge.requests.options import AMOUNTS, parse_voice_range
from models import reworking
from models.melody.brief import Brief, Character
from models.melody.composer import Composer
from models.melody.model import MelodyModel
from models.melody.passage import STYLES
from models.songs.choosing import Choice
from models.songs.filling import Filler
from models.songs.take import Take, rows_of

CONTROLS = {
    "density": ("notes",),
    "syncopation": ("syncopations",),
    "adventurousness": ("mean move", "range", "chord fit"),
    "style": ("syncopations", "on the beat", "out of scale"),
    "range": ("mean pitch",),
}


def settings_of(control: str) -> dict[str, tuple[tuple[int, int], Character]]:
    if control == "style":
        return {name: (VOICE, Character(style)) for name, style in STYLES.items()}
    if control == "range":
        return {name: (parse_voice_range(name), Character()) for name in ("bass", "tenor", "soprano")}
    return {name: (VOICE, Character(**{control: amount})) for name, amount in AMOUNTS.items()}


def controls(model: MelodyModel, cases: Sequence[Window], chance: np.random.Generator) -> None:
    for control, names in CONTROLS.items():
        tables = {}
        for setting, (voice, character) in settings_of(control).items():
            melodies = [
                Composer(model, w.song.accompaniment, chance).write(Brief(w.bars, *voice, character)) for w in cases
            ]
            assert all(voice[0] <= m.pitches.min() and m.pitches.max() <= voice[1] for m in melodies)
            tables[setting] = [
                traits(m, w) | {"mean pitch": m.pitches.mean()} for m, w in zip(melodies, cases, strict=True)
            ]
        for name in names:
            values = np.array([[row[name] for row in table] for table in tables.values()])
            means = ", ".join(f"{setting} {row.mean():.3f}" for setting, row in zip(tables, values, strict=True))
            print(f"{control}, {name}: {means}", flush=True)


def reworks(model: MelodyModel, cases: Sequence[Window], chance: np.random.Generator) -> None:
    """On the human lines."""
    joins, human_joins, kept, changed, fits = (
        [],
        [],
        [],
        {amount: [] for amount in (0.1, 0.3, 0.6)},
        {True: [], False: []},
    )
    for window in cases:
        accompaniment, human = window.song.accompaniment, window.human
        take = Take(rows_of(human, accompaniment), accompaniment.grid, accompaniment.timeline, 480)

        def filler(take: Take = take, window: Window = window) -> Filler:
            return Filler(Composer(model, window.song.accompaniment, chance), reworking.voice_of(take), Character())

        choice = Choice((window.bars[3].number, window.bars[4].number))
        (gap,) = choice.gaps(take)
        new = next(reworking.with_new_notes(filler(), take, [gap], False, ()))
        first, after = gap.rows.start, len(take.rows) - gap.rows.stop
        kept.append(
            new.rows[:first] == take.rows[:first] and new.rows[len(new.rows) - after :] == take.rows[gap.rows.stop :]
        )
        if first and after:
            for moves, own in ((joins, new), (human_joins, take)):
                moves += np.abs(np.diff(own.melody.pitches))[[first - 1, -after]].tolist()
        for amount, shares in changed.items():
            shares.append(next(reworking.variations(filler(), take, Choice(), amount)).melody.difference(human))
        for above, shares in fits.items():
            second = next(reworking.harmonies(take, accompaniment, range(len(take.rows)), above, chance))
            shares.append(traits(second.melody, window)["chord fit of long notes"])
    print(f"redo bars 4 and 5: the rest is identical in {np.mean(kept):.0%}")
    for name, moves in (("new", joins), ("human", human_joins)):
        print(f"{name} joins: {np.mean(moves):.2f} semitones, over a fifth in {np.mean(np.array(moves) > 7):.1%}")
    print("vary: " + ", ".join(f"{amount:.0%} changes {np.mean(shares):.1%}" for amount, shares in changed.items()))
    lead = np.mean([traits(window.human, window)["chord fit of long notes"] for window in cases])
    print(
        f"long notes in the chord: above {np.mean(fits[True]):.2f}, below {np.mean(fits[False]):.2f}, lead {lead:.2f}"
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=60)
    options = parser.parse_args()
    model, chance, cases = (
        MelodyModel.load(),
        np.random.default_rng(options.seed),
        list(windows(options.data, options.split)),
    )
    cases = [cases[index] for index in chance.permutation(len(cases))[: options.count]]
    reworks(model, cases, chance)
    controls(model, cases, chance)


if __name__ == "__main__":
    main()

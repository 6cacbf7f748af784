"""How well a random forest tells drafts from the human lines of the same bars."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.originality import Known
from benchmarks.scoring import stress_marks
from benchmarks.traits import traits
from benchmarks.windows import Window, arguments, windows
from models.lyrics.sheet import TypedLine, read_sheet
from models.melody.brief import Brief, Lines
from models.melody.composer import Composer
from models.melody.model import MelodyModel
from models.melody.tune import Melody
from models.music.notes import parse_pitch
from models.training.corpora import read_songs

VOICE = parse_pitch("A3"), parse_pitch("E5")  # the default range
TAKES = 4
HEADLINE_TRAITS = (
    "notes", "chord fit", "chord fit of long notes", "steps", "repeated pitch", "leaps above a fifth", "range",
    "distinct 4-pitch runs", "distinct 8-pitch runs", "notes again after 4 bars", "syncopations",
    "longest phrase", "last note in chord",
)  # fmt: skip


def tell_apart(cases: Sequence[Window], melodies: Sequence[Melody]) -> tuple[float, list[str]]:
    """The AUC, cross-validated by song, and the traits that give most away."""
    rows = [traits(w.human, w) for w in cases] + [traits(m, w) for m, w in zip(melodies, cases, strict=True)]
    table, drafted = np.array([list(row.values()) for row in rows]), np.repeat([0, 1], len(cases))
    forest = RandomForestClassifier(500, min_samples_leaf=2, random_state=0)
    songs = [window.song.name for window in cases] * 2
    odds = cross_val_predict(forest, table, drafted, groups=songs, cv=GroupKFold(5), method="predict_proba")
    telling = np.argsort(-forest.fit(table, drafted).feature_importances_)[:6]
    means = table.reshape(2, len(cases), -1).mean(axis=1)
    names = list(rows[0])
    return roc_auc_score(drafted, odds[:, 1]), [f"{names[i]} {means[1, i]:.2f} ({means[0, i]:.2f})" for i in telling]


def lyrics_for(window: Window, sheets: Sequence[list[TypedLine]], chance: np.random.Generator) -> list[TypedLine]:
    """A run of real lyric lines about as long as the human line, or the forest would only be counting syllables."""
    runs = [
        sheet[first : first + count] for sheet in sheets for count in range(2, 9) for first in range(len(sheet) - count)
    ]
    syllables = np.array([sum(len(line.syllables) for line in run) for run in runs])
    misfit = np.abs(syllables - 0.95 * len(window.human.starts)) + 2 * np.abs(
        [len(r) - len(window.human.lines) for r in runs]
    )
    return runs[int((misfit + 3 * chance.random(len(runs))).argmin())]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--weights", type=Path, default=MelodyModel.shipped)
    options = parser.parse_args()
    model, cases = MelodyModel.load(options.weights), list(windows(options.data, options.split))
    chance = np.random.default_rng(options.seed)
    sheets = [
        read_sheet(path.read_text(encoding="utf-8")) for path in sorted(options.data.glob("jamendolyrics-cc/*.txt"))
    ]
    lyrics = [lyrics_for(window, sheets, chance) for window in cases]

    def draft(window: Window, lines: Lines = ()) -> list[Melody]:
        composer, takes = Composer(model, window.song.accompaniment, chance, TAKES), []
        for _ in range(TAKES):
            composer.next_take()
            takes.append(composer.write(Brief(window.bars, *VOICE, lines=lines)))
        return takes

    free = list(map(draft, cases))
    worded = list(map(draft, cases, ([line.syllables for line in lines] for lines in lyrics)))
    drafts = {
        "melody first": [takes[0] for takes in free],
        f"its take {TAKES}": [takes[-1] for takes in free],
        "own lyrics": [takes[0] for takes in worded],
    }
    print(f"{len(cases)} windows of {len({window.song.name for window in cases})} {options.split} songs")
    for name, melodies in drafts.items():
        auc, telling = tell_apart(cases, melodies)
        print(f"{name}: tell-apart AUC {auc:.3f}; most telling, with the human mean: {', '.join(telling)}")
    marks = [
        mark
        for window, melody, lines in zip(cases, drafts["own lyrics"], lyrics, strict=True)
        for mark in stress_marks([word for line in lines for word in line.words], melody, window.bars[0])
    ]
    print(f"own lyrics: stress {np.mean(marks):.3f} over {len(marks)} words")

    differences = [one.difference(other) for takes in (*free, *worded) for one, other in combinations(takes, 2)]
    print(f"two takes differ in {np.mean(differences):.2f} of their notes, and at least {min(differences):.2f}")
    songs = list(read_songs(options.data, lambda text: None))
    for known in (Known(songs), Known(songs, 10)):
        ours, humans = [take for takes in (*free, *worded) for take in takes], [window.human for window in cases]
        counts = f"{known.copying(ours)} of {len(ours)} takes and {known.copying(humans)} of {len(humans)} human lines"
        print(f"{known.length} notes of a training song are in {counts}")

    columns = {"human": [window.human for window in cases], **drafts}
    tables = [[traits(m, w) for m, w in zip(melodies, cases, strict=True)] for melodies in columns.values()]
    print(f"{'':26}" + "".join(f"{name:>14}" for name in columns))
    for trait in HEADLINE_TRAITS:
        print(f"{trait:26}" + "".join(f"{np.mean([row[trait] for row in table]):14.3f}" for table in tables))


if __name__ == "__main__":
    main()

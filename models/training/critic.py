"""Trains the critic to tell sung passages from the melody model's tunes for the same bars, and from spoiled ones."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.melody.blocks import set_up
from models.melody.brief import Brief, Character
from models.melody.critic import Critic, Shape, as_batch, describe
from models.melody.model import MelodyModel
from models.melody.passage import REACH
from models.melody.rules import TooManySyllables
from models.melody.sampling import sample
from models.melody.tune import Melody
from models.music.grid import Ints, to_ticks
from models.training.examples import Examples, random_bars, words_of
from models.training.melody import held_out
from models.training.run import Run
from models.training.song import Song
from models.training.spoiling import spoiled

RIVALS = 7
_VOICE = 57, 76
_WORDED_SHARE = 0.35
_BATCH, _STEPS, _CHECKS, _LEARNING_RATE, _WEIGHT_DECAY = 32, 4000, 10, 3e-3, 0.3

Contest = list[Ints]  # the rows of the sung passage, then of its rivals


def train_critic(
    songs: Sequence[Song], model: MelodyModel, out: Path, passages: int, seed: int, report: Callable[[str], None]
) -> Path:
    chance = np.random.default_rng(seed)
    training, validation = held_out(songs)
    learned, checked = (
        draw_contests(own, model, count, chance, report)
        for own, count in ((training, passages), (validation, passages // 8 + 1))
    )
    learned += draw_contests(training, None, passages // 2, np.random.default_rng([seed, 1]), report)
    return fit(learned, checked, out, seed, report)


def draw_contests(
    songs: Sequence[Song],
    model: MelodyModel | None,
    count: int,
    chance: np.random.Generator,
    report: Callable[[str], None],
) -> list[Contest]:
    """With no model, the rivals are spoiled copies."""
    odds, contests = Examples(songs).odds, list[Contest]()
    while len(contests) < count:
        if contest := _contest(songs[chance.choice(len(songs), p=odds)], model, chance):
            contests.append(contest)
            if len(contests) % 500 == 0:
                report(f"{'drafted' if model else 'spoiled'} {len(contests)} of {count} passages")
    return contests


def _contest(song: Song, model: MelodyModel | None, chance: np.random.Generator) -> Contest | None:
    bars = random_bars(song, chance, (4, 8, 8, 8, 8, 8, 8)[chance.integers(7)])
    lines = song.lines_in(to_ticks(bars[0].start), to_ticks(bars[-1].end)) if bars else []
    if len(lines) < 2 or song.starts[lines[-1][-1]] < to_ticks(bars[max(len(bars) - 3, 0)].start):
        return None
    notes = np.concatenate(lines)
    human = Melody.of(song.starts[notes], song.ends[notes], song.pitches[notes], [])
    words = words_of(song, lines, chance) if chance.random() < _WORDED_SHARE else []
    brief = Brief(bars, *_VOICE, Character(song.style), [list(filter(None, line)) for line in words])
    try:
        rules, earlier = set_up(song.accompaniment, brief)
    except TooManySyllables:
        return None
    if np.ptp(human.pitches) > 2 * REACH:
        return None
    rivals = (
        [c.melody for c in sample(model, brief, rules, earlier, RIVALS, chance)] if model else spoiled(human, chance)
    )
    return [describe(melody, rules.passage, brief.start) for melody in (human, *rivals)]


def fit(
    training: Sequence[Contest], validation: Sequence[Contest], out: Path, seed: int, report: Callable[[str], None]
) -> Path:
    torch.manual_seed(seed)
    identity = {"seed": seed, "passages": len(training)}
    steps = min(_STEPS, _CHECKS * len(training))
    run = Run(Critic(Shape()), identity, steps, _WEIGHT_DECAY, out)
    while run.step < steps:
        batch = np.random.default_rng([seed, run.step]).integers(len(training), size=_BATCH)
        run.learn(_loss(run.model, [training[index] for index in batch]), _LEARNING_RATE)
        if run.step % (steps // _CHECKS) == 0:
            with torch.no_grad():
                run.save(loss := float(_loss(run.averaged, validation)))
            report(f"step {run.step} of {steps}: {loss:.3f} nats, against {np.log(RIVALS + 1):.3f} by chance")
    return run.weights


def _loss(critic: Critic, contests: Sequence[Contest]) -> Tensor:
    ratings = critic(*as_batch([rows for contest in contests for rows in contest])).view(len(contests), -1)
    return -functional.log_softmax(ratings, dim=1)[:, 0].mean()

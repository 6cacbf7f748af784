"""Draws several tunes for a passage at once, a note at a time."""

from dataclasses import dataclass

import numpy as np
import torch

from models.device import one_thread
from models.melody.brief import Brief
from models.melody.diction import ECHO_GAIN
from models.melody.leaning import LEGATO_WORTH, Leaning
from models.melody.model import MelodyModel
from models.melody.passage import REACH, Passage
from models.melody.rules import Rules
from models.melody.stepping import calls_of
from models.melody.steps import END, LEGATO, LENGTHS, Steps, Tunes
from models.melody.tune import Melody
from models.music.grid import SIXTEENTH, Bools, Floats, Ints


@dataclass(frozen=True)
class Candidate:
    melody: Melody  # the new notes; only words open lines in it
    strain: float  # nats of the model's own choices that the rules overruled


def draw(logits: Floats, allowed: Bools, noise: Floats) -> tuple[Ints, Floats]:
    """Sample each row, given Gumbel noise. Also returns minus the log of the probability that was allowed."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    strain = -np.log((odds * allowed).sum(axis=-1) / odds.sum(axis=-1) + 1e-9)
    return np.where(allowed, logits + noise, -np.inf).argmax(axis=-1), strain


@torch.inference_mode()
@one_thread()
def sample(
    model: MelodyModel, brief: Brief, rules: Rules, kept: Tunes, count: int, chance: np.random.Generator
) -> list[Candidate]:
    """Continue `kept`, a single tune that begins with the silent note at the origin."""
    sampler = _Sampler(model, brief, rules, kept, count, chance)
    while not sampler.ended.all():
        sampler.add_note()
    return sampler.candidates()


class _Sampler:
    def __init__(
        self, model: MelodyModel, brief: Brief, rules: Rules, kept: Tunes, count: int, chance: np.random.Generator
    ) -> None:
        self.model, self.calls, self.rules, self.chance = model, calls_of(model), rules, chance
        self.passage: Passage = rules.passage
        inputs = self.passage.frames(), self.passage.tick_rows(), self.passage.setting_rows()
        backing = model.encoder(*(torch.from_numpy(values)[None] for values in inputs))
        self.ticks, self.onset_keys, self.setting = (encoded.contiguous().numpy() for encoded in backing)
        self.kept = self.written = kept.onsets.shape[1]
        self.leaning = Leaning(self.passage, brief, kept, count, chance)
        self.varied = brief.variation
        most = len(self.varied.melody) if self.varied else (self.passage.length - kept.onsets[0, -1]) // rules.shortest
        room = self.kept + most + 3
        self.tunes = Tunes(
            *(np.pad(values.repeat(count, axis=0), ((0, 0), (0, room - self.kept))) for values in vars(kept).values())
        )
        self.ended = np.zeros(count, dtype=bool)
        self.totals = np.full(count, self.kept)
        self.strain = np.zeros(count)
        self.informed: list[Floats] = []  # each step's state once the following gap is known
        past = model.no_past()
        if self.kept > 1:  # all the tunes share these notes, so the model reads them once
            shared = Steps(self.passage, kept[:, : self.kept - 1])
            steps = map(torch.from_numpy, (shared.rows(), shared.tunes.onsets))
            _, past = model(backing.ticks, backing.setting, *steps)
        self.past = [entries.numpy().repeat(count, axis=0) for entries in past]

    def _draw(self, logits: Floats, allowed: Bools) -> tuple[Ints, Floats]:
        return draw(logits, allowed, self.chance.gumbel(size=logits.shape))

    def _choose_holds(self, logits: Floats, tunes: Tunes) -> Bools:
        onsets, sung = tunes.onsets[:, -1], tunes.sung[:, -1]
        holds = np.zeros(len(onsets), dtype=bool)
        if self.rules.syllables and self.written > self.kept:
            holds = logits + self.leaning.holds(tunes) > self.chance.logistic(size=len(onsets))
            if holds.any():
                holds &= self.rules.gaps(self.written - self.kept, onsets, sung, holds).any(axis=1)
        return holds

    def add_note(self) -> None:
        calls, tunes, last, note = self.calls, self.tunes, self.written - 1, self.written - self.kept
        onsets, sung = tunes.onsets[:, last], tunes.sung[:, last]
        steps = Steps(self.passage, tunes[:, : self.written], first=last)
        states, hold_logits, *self.past = calls.think(
            self.ticks, self.setting, steps.rows(), onsets[:, None], *self.past
        )
        holds = self._choose_holds(hold_logits[:, 0, 0], steps.tunes)

        known = states, onsets[:, None], holds[:, None].astype(np.int64)
        echo_gain = np.array([ECHO_GAIN if self.rules.syllables else 1], dtype=np.float32)
        gap_logits = calls.gaps(self.onset_keys, *known, *steps.gap_echo(), echo_gain)[0][:, 0]
        gap_logits += self.leaning.gaps(steps.tunes, holds)
        gaps, gap_strain = self._draw(gap_logits, self.rules.gaps(note, onsets, sung, holds))
        self.strain += gap_strain * ~self.ended
        self.ended |= gaps == END
        # A tune that has ended idles on its last note until the others finish.
        next_onsets = np.where(self.ended, onsets, onsets + gaps)
        next_sung = np.minimum(sung + ~holds, self.rules.syllables)
        room = np.minimum(self.passage.length - onsets, gap_logits.shape[-1] - 1)
        known_gaps = np.where(self.ended, room, gaps)[:, None]

        choices = steps.pitch_choices(next_onsets[:, None])
        described = *choices, *steps.pitch_echo(next_onsets[:, None])
        informed, logits = calls.pitches(self.ticks, *known, known_gaps, *described)
        self.informed.append(informed)
        pitch_logits = logits[:, 0]
        chord_tones = choices.support[:, 0, :, 0]
        pitch_logits += self.leaning.pitches(steps.tunes, next_onsets, next_sung, chord_tones)
        pitches, pitch_strain = self._draw(pitch_logits, self.rules.pitches(note, next_onsets))
        if self.varied:  # the range alone adds none, or the tune that stays nearest the middle would always be chosen
            self.strain += pitch_strain * ~self.ended

        tunes.onsets[:, self.written], tunes.heights[:, self.written] = next_onsets, pitches - REACH
        tunes.sung[:, self.written] = next_sung
        self.totals += ~self.ended
        self.written += 1

    def candidates(self) -> list[Candidate]:
        informed = np.concatenate(self.informed[1:] or self.informed, axis=1)
        length_logits = self.model.length_head(torch.from_numpy(informed)).numpy()
        # One draw of noise for all notes, so that a motif that returns is phrased alike.
        noise = self.chance.gumbel(size=LENGTHS)
        noise[LEGATO] += LEGATO_WORTH
        candidates = []
        for tune, total in enumerate(self.totals):
            new = slice(self.kept, total)
            onsets, sung = self.tunes.onsets[tune, new], self.tunes.sung[tune, new]
            holds = (np.diff(sung, prepend=-1) == 0) & (sung > 0)
            gaps = np.diff(onsets, append=self.passage.length)
            joined = np.roll(holds, -1) | self.passage.syllables.continues_word[sung]
            classes, _ = draw(length_logits[tune, : len(onsets)], self.rules.lengths(gaps, joined), noise)
            lengths = np.where(classes == LEGATO, gaps, SIXTEENTH * classes)
            pitches = self.tunes.heights[tune, new] + self.passage.centre
            starts, opens = onsets + self.passage.origin, self.passage.syllables.starts_line[sung - 1] & ~holds
            melody = Melody(starts, starts + lengths, pitches, holds, opens)
            candidates.append(Candidate(melody, float(self.strain[tune])))
        return candidates

from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from models.drafting import draft_melody
from models.errors import InputError
from models.hearing import hear
from models.lyrics.sheet import read_sheet
from models.melody import sampling
from models.melody.blocks import set_up
from models.melody.brief import Brief, Character
from models.melody.composer import FIRST_CANDIDATES, Composer
from models.melody.critic import shipped_critic
from models.melody.judging import ratings
from models.melody.model import MelodyModel, Shape
from models.melody.passage import STYLES, Passage, Style
from models.melody.sampling import sample
from models.melody.stepping import Calls, calls_of, in_torch
from models.melody.steps import Steps, Tunes
from models.melody.tune import Melody
from models.music.midi import Track
from models.music.notes import Note
from models.music.prosody import HOLD
from tests.making import comping, score_of

LOOP = "C G Am F C G F C"
LYRICS = """We left the porch light on all night
In case you changed your mind
Remember 1999
We're runnin' out of time"""
METERS = [(4, 4), (3, 4), (2, 4), (6, 8), (12, 8), (5, 4), (7, 8), (9, 16), (3, 2)]


def draft(model, heard, seed=0, lyrics="", voice=(57, 76)):
    return draft_melody(model, heard, voice, read_sheet(lyrics) if lyrics else [], np.random.default_rng(seed))


def typed(chords=LOOP, meter=(4, 4), bpm=100, **options):
    return hear(score_of(meters=[(0, *meter)], bpm=bpm), chords=chords, **options)


def assert_singable(take, heard, voice=(57, 76)):
    notes = take.notes
    assert notes[0].start >= max(heard.bars[0].start - 2, 0)
    assert notes[-1].start >= heard.bars[0].start or take.lines
    assert notes[-1].end <= heard.bars[-1].end + 1e-9
    assert all(voice[0] <= note.pitch <= voice[1] and note.length > 0 for note in notes)
    assert all(note.end <= following.start + 1e-9 for note, following in pairwise(notes))
    assert all(notes[line[-1]].end < notes[line.stop].start for line in take.melody.lines[:-1])


@settings(max_examples=30)
@given(
    meter=st.sampled_from(METERS),
    bpm=st.integers(50, 220),
    first=st.integers(1, 5),
    count=st.integers(1, 20),
    lowest=st.integers(40, 70),
    width=st.integers(5, 24),
)
def test_any_bars_get_a_line_inside_them_and_the_range(melody_model, meter, bpm, first, count, lowest, width):
    heard, voice = typed("Dm", meter, bpm, bars=(first, first + count - 1)), (lowest, lowest + width)
    assert_singable(draft(melody_model, heard, seed=bpm, voice=voice), heard, voice)


@settings(max_examples=30)
@given(meter=st.sampled_from(METERS), bpm=st.integers(50, 220), count=st.integers(6, 30), verses=st.integers(1, 2))
def test_own_lyrics_are_all_sung_in_order_or_refused(melody_model, meter, bpm, count, verses):
    heard, lyrics = typed("C G", meter, bpm, bars=(2, 1 + count)), "\n".join([LYRICS] * verses)
    expected = [piece for line in read_sheet(lyrics) for word in line.words for piece in word.lyrics]
    try:
        take = draft(melody_model, heard, seed=bpm, lyrics=lyrics)
    except InputError:
        assert len(expected) > 1.4 * (heard.bars[-1].end - heard.bars[0].start)
        return
    assert_singable(take, heard)
    assert [note.lyric for note in take.notes if note.lyric != HOLD] == expected
    for note, following in pairwise(take.notes):
        if following.lyric == HOLD or (note.lyric != HOLD and note.lyric.endswith("-")):
            assert note.end == following.start


def test_too_many_syllables_are_refused_with_the_count(melody_model):
    with pytest.raises(InputError, match=r"lyrics: 28 syllables in 4 lines .* bars 1-1; ask for more bars"):
        draft(melody_model, typed("C"), lyrics=LYRICS)


def test_a_pickup_bar_alone_gets_a_note(melody_model):
    heard = hear(score_of(comping("C C", start=0.5), meters=[(0, 1, 8), (0.5, 4, 4)]), bars=(1, 1))
    assert_singable(draft(melody_model, heard), heard)


def test_one_seed_gives_one_melody(melody_model):
    first, again, other = (draft(melody_model, typed(), seed).notes for seed in (1, 1, 2))
    assert first == again != other


def test_a_melody_is_the_same_while_transformers_has_changed_the_default_dtype(melody_model):
    expected = draft(melody_model, typed(), lyrics=LYRICS).notes
    torch.set_default_dtype(torch.bfloat16)
    try:
        assert draft(MelodyModel.load(), typed(), lyrics=LYRICS).notes == expected
    finally:
        torch.set_default_dtype(torch.float32)


def test_the_melody_follows_the_chords_and_the_key(melody_model):
    chords = "Eb Cm Ab Bb Eb Cm Fm Bb"
    heard, played = hear(score_of(comping(chords))), comping(chords)
    notes = [note for seed in range(6) for note in draft(melody_model, heard, seed).notes]
    in_chord = [any(p.start <= n.start < p.end and (p.pitch - n.pitch) % 12 == 0 for p in played) for n in notes]
    assert 0.55 < np.mean(in_chord) < 0.85
    assert np.mean([note.pitch % 12 in (3, 5, 7, 8, 10, 0, 2) for note in notes]) > 0.97


def test_transposing_the_song_and_the_voice_transposes_the_melody(melody_model):
    low = draft(melody_model, typed("C G Am F"), voice=(57, 76))
    high = draft(melody_model, typed("D A Bm G"), voice=(59, 78))
    assert [(note.start, note.pitch + 2) for note in low.notes] == [(note.start, note.pitch) for note in high.notes]


def test_the_melody_swings_with_the_backing(melody_model):
    hats = Track("Drums", 9, notes=[Note(b + o, b + o + 0.1, 42) for b in range(32) for o in (0, 0.625)])
    heard = hear(score_of(comping(LOOP), hats))
    phases = {round(note.start % 1, 4) for seed in range(4) for note in draft(melody_model, heard, seed).notes}
    assert 0.625 in phases
    assert phases <= {0, 0.3125, 0.625}


def test_motifs_come_back(melody_model):
    heard = typed("C G Am F", bars=(1, 8))
    takes = [{(note.start, note.pitch) for note in draft(melody_model, heard, seed).notes} for seed in range(8)]
    assert np.mean([(start + 16, pitch) in take for take in takes for start, pitch in take if start < 16]) > 0.3


def written(model, heard, takes=4, seed=0, **brief):
    composer = Composer(model, heard.accompaniment, np.random.default_rng(seed), takes)
    brief = Brief(heard.bars, *brief.pop("voice", (57, 76)), **brief)
    return [composer.next_take() or composer.write(brief) for _ in range(takes)]


def syncopations(melody):
    off_beat = melody.starts[:-1] % 12
    return np.mean((off_beat > 0) & (off_beat + np.diff(melody.starts) > 12))


@pytest.mark.parametrize(
    ("control", "trait"),
    [("density", len), ("syncopation", syncopations), ("adventurousness", lambda m: np.abs(np.diff(m.pitches)).mean())],
)
def test_each_control_moves_its_trait_in_order(melody_model, control, trait):
    characters = (Character(**{control: amount}) for amount in (0.15, 0.5, 0.85))
    low, medium, high = (np.mean(list(map(trait, written(melody_model, typed(), 8, character=c)))) for c in characters)
    assert 1.1 * low < medium < high / 1.1


def test_folk_keeps_to_the_beat_more_than_rock(melody_model):
    styles = (Character(STYLES[name]) for name in ("folk", "rock"))
    folk, rock = (np.mean(list(map(syncopations, written(melody_model, typed(), 8, character=c)))) for c in styles)
    assert 2 * folk < rock


@pytest.mark.parametrize("brief", [{}, {"voice": (60, 65), "character": Character(Style.TRADITIONAL, density=0)}])
def test_any_two_of_sixteen_takes_differ_in_two_fifths_of_their_notes(melody_model, brief):
    takes = written(melody_model, typed("C", bars=(1, 2)), 16, **brief)
    assert min(one.difference(other) for one, other in combinations(takes, 2)) >= 0.4


def test_takes_come_in_the_order_of_their_ratings_and_the_first_needs_no_others(melody_model):
    heard = typed()
    brief, takes = Brief(heard.bars, 57, 76), written(melody_model, heard)
    rules, earlier = set_up(heard.accompaniment, brief)
    drawn = sample(melody_model, brief, rules, earlier, FIRST_CANDIDATES, np.random.default_rng(0))
    rated = {c.melody.pitches.tobytes(): r for c, r in zip(drawn, ratings(drawn, rules.passage, brief), strict=True)}
    assert [rated[take.pitches.tobytes()] for take in takes] == sorted(rated.values(), reverse=True)[:4]
    assert written(melody_model, heard, takes=1)[0].difference(takes[0]) == 0


def test_the_critic_prefers_a_tune_to_its_notes_shuffled(melody_model):
    heard, chance = typed(), np.random.default_rng(0)
    tunes, passage = written(melody_model, heard), set_up(heard.accompaniment, Brief(heard.bars, 57, 76))[0].passage
    shuffled = [replace(tune, pitches=chance.permutation(tune.pitches)) for tune in tunes]
    assert (shipped_critic().rate(tunes, passage, 0) > shipped_critic().rate(shuffled, passage, 0)).all()


def test_a_melody_leads_into_a_fixed_note(melody_model):
    def last_pitch(after):
        melodies = written(melody_model, typed(bars=(1, 8)), 8, latest=4 * 48, after=after, joins=(False, True))
        return np.mean([melody.pitches[-1] for melody in melodies])

    assert last_pitch(74) > last_pitch(60) + 8


@torch.inference_mode()
def test_a_step_sampled_with_the_cache_matches_training_and_cannot_see_ahead(melody_model):
    heard, chance = typed(), np.random.default_rng(0)
    passage = Passage(heard.accompaniment, heard.bars[0], end=8 * 48, centre=66)
    tunes = Tunes(6 * np.arange(20)[None], chance.integers(-5, 5, (1, 20)), np.zeros((1, 20), dtype=np.int64))
    inputs = passage.frames(), passage.tick_rows(), passage.setting_rows()
    ticks, onset_keys, setting = melody_model.encoder(*(torch.from_numpy(values)[None] for values in inputs))

    def gap_logits(notes, first=0, past=()):
        steps, onsets = Steps(passage, tunes[:, :notes], first), torch.from_numpy(tunes.onsets[:, first:notes])
        states, present = melody_model(ticks, setting, torch.from_numpy(steps.rows()), onsets, past)
        echo = map(torch.from_numpy, steps.gap_echo())
        return melody_model.gap_logits(onset_keys, states, onsets, 0 * onsets, *echo), present

    stepped, _ = gap_logits(13, 12, gap_logits(12)[1])
    torch.testing.assert_close(stepped[:, 0], gap_logits(20)[0][:, 12], atol=1e-4, rtol=1e-4)


def test_the_exported_graphs_compute_what_the_model_does_with_any_weights(monkeypatch):
    torch.manual_seed(0)
    model, checked = MelodyModel(Shape()).eval(), []

    def check(exported, plain, *arrays):
        results = exported(*arrays)
        for result, expected in zip(results, plain(*arrays), strict=True):
            np.testing.assert_allclose(result, expected, atol=1e-3, err_msg="run `make graphs`")
        checked.append(exported)
        return results

    both = Calls(*(partial(check, *pair) for pair in zip(calls_of(model), in_torch(model), strict=True)))
    monkeypatch.setattr(sampling, "calls_of", lambda _: both)
    draft(model, typed(), lyrics=LYRICS)
    assert len(set(checked)) == 3


def test_other_files_are_not_taken_for_a_model(tmp_path):
    (tmp_path / "notes.txt").write_text("la la la")
    with pytest.raises(ValueError, match="cannot be read as a melody model"):
        MelodyModel.load(tmp_path / "notes.txt")


def test_a_triplet_figure_is_continued_in_triplets_and_no_beat_mixes_the_two_divisions(melody_model):
    heard = typed()
    starts = np.array([0, 4, 8, 12, 16, 20, 24, 48, 52, 56, 60, 64, 68, 72])
    before = Melody.of(starts, starts + 4, np.resize([66, 67, 69], len(starts)), [range(14)])
    tunes = [melody.starts for melody in written(melody_model, heard, 8, earliest=96, before=before)]
    assert np.mean(np.concatenate(tunes) % 3 > 0) > 0.2
    assert all(not set(ticks[ticks % 3 > 0] // 12) & set(ticks[ticks % 4 > 0] // 12) for ticks in tunes)

"""SongEditor's parts on tiny random networks, and its tasks on the shipped checkpoint."""

import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import HubertConfig, HubertModel, UnivNetConfig, UnivNetModel, Wav2Vec2FeatureExtractor

from models.lyrics.words import read_words
from models.signals import as_speech, loudness
from models.songeditor import script
from models.songeditor.cursor import Cursor
from models.songeditor.decoder import Decoder, Known
from models.songeditor.generator import Generator
from models.songeditor.layout import TAIL, Prompt, delayed, undelayed
from models.songeditor.mel import Mel
from models.songeditor.sampling import Written, sample, sequel_surprises, top_k, write
from models.songeditor.script import Passage, Tag, spell
from models.songeditor.sound import HOP
from models.songeditor.story import fill
from models.songeditor.system import SongEditor
from models.songeditor.tokenizer import CODEBOOKS, SHIPPED, Codebooks, Track
from models.training.songeditor.recipes import PAPER, TINY
from models.transcription.pitch import PitchTrack
from models.warm import warm_models
from tests.recordings import FIRST_LINE, RATE, ask, band, part, read, saved, vocal

NEW = "You dance across the water"
LINE = spell([Passage(Tag.VERSE, read_words("over the hill"))])


def tokens(count, seed=0):
    return np.random.default_rng(seed).integers(16, size=(count, CODEBOOKS))


def random_decoder(**changes):
    torch.manual_seed(0)
    decoder = Decoder(replace(TINY.decoder, **changes)).eval()
    for parameter in decoder.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return decoder


def sampled(decoder, prompt, seed=0):
    return sample(decoder, [prompt], [Written()], 1, np.random.default_rng(seed), lambda: None)[0]


def words_in(samples, rate=RATE):
    return set(re.findall("[a-z]+", warm_models("cpu").ear.words(as_speech(samples, rate), lambda: None).lower()))


def test_each_phone_carries_its_section_and_each_unsung_second_has_a_tag():
    entries = spell([Passage(Tag.INTRO, seconds=3), Passage(Tag.CHORUS, read_words("go on"))])
    assert entries[:, 1].tolist() == [Tag.INTRO] * 3 + [Tag.CHORUS] * 6
    assert script.is_phone(entries[:, 0]).tolist() == [False] * 4 + [True] * 4 + [False]
    assert np.flatnonzero(script.starts_word(entries[:, 0])).tolist() == [4, 6]


@given(st.integers(0, 40))
def test_the_delay_pattern_is_undone_exactly(count):
    columns = delayed(frames := tokens(count))
    assert np.array_equal(undelayed(columns, count), frames) and len(columns) == count + TAIL
    assert all(np.array_equal(columns[book : book + count, book], frames[:, book]) for book in range(CODEBOOKS))


@given(st.integers(1, 8), st.integers(0, 100))
def test_top_k_draws_only_from_the_likeliest(k, seed):
    logits = (chance := np.random.default_rng(seed)).normal(size=(20, 8))
    drawn = np.take_along_axis(logits, top_k(logits, k, chance)[:, None], axis=1)
    assert ((logits > drawn).sum(axis=1) < k).all()


FULL = Prompt(LINE, tokens(50, 1), tokens(40, 2), tokens(20, 3), tokens(45, 4), Track.BACKING, 45)


def test_the_cache_gives_what_reading_it_all_again_gives():
    decoder = random_decoder(top_k=1, vocal_guidance=1.0, music_guidance=1.0)
    written, seen = sampled(decoder, FULL), []
    decoder.tokens.register_forward_hook(lambda _, __, logits: seen.append(logits.unflatten(-1, (CODEBOOKS, -1))))
    decoder([Known(FULL, written.frames, written.starts)])
    assert np.array_equal(undelayed(seen[0][..., :-1].argmax(-1).numpy(), 45), written.frames)


def test_spans_that_are_written_together_or_taken_up_halfway_are_those_written_alone():
    decoder, prompts = random_decoder(top_k=1, follows=False), [FULL, replace(FULL, before=tokens(9, 5))]
    alone = [sampled(decoder, prompt).frames for prompt in prompts]
    begun = [Written(frames[:20]) for frames in alone]
    together = sample(decoder, prompts, begun, 2, np.random.default_rng(0), lambda: None)
    assert np.array_equal([each.frames for each in together], np.repeat(alone, 2, axis=0))
    assert not np.array_equal(*alone)


def test_only_the_span_is_scored_and_padding_changes_nothing():
    decoder, span = random_decoder(), Known(FULL, tokens(45), 4 * np.arange(len(LINE)))
    alone, _ = decoder([span])
    together, _ = decoder([span, Known(Prompt(before=tokens(99)), tokens(90), tokens(0)[:, 0])])
    with torch.no_grad():
        fused, _ = decoder([span])
    assert (alone > 0).sum() == 45 * CODEBOOKS + 1  # and one end token
    assert torch.allclose(together[: len(alone)], alone, atol=1e-3) and torch.allclose(fused, alone, atol=1e-3)


@pytest.mark.parametrize("name", ["entries", "style", "before", "after", "source"])
def test_every_condition_is_heard(name):
    decoder, other = random_decoder(), replace(FULL, **{name: getattr(FULL, name)[::-1]})
    assert not np.array_equal(sampled(decoder, FULL).frames, sampled(decoder, other).frames)


@pytest.mark.parametrize("name", ["vocal_guidance", "music_guidance", "vocal_temperature"])
def test_guidance_and_temperature_change_the_draw(name):
    assert not np.array_equal(*(sampled(random_decoder(**{name: value}), FULL).frames for value in (1.0, 3.0)))


def test_the_end_is_taken_only_when_it_is_likeliest_and_the_words_are_done():
    decoder = random_decoder()
    with torch.no_grad():
        decoder.tokens.weight.zero_(), decoder.tokens.bias.zero_(), decoder.move.bias.fill_(100)
        decoder.tokens.bias[[0, 16]] = torch.tensor([5.0, 4.9])
        assert len(sampled(decoder, Prompt()).frames) == decoder.shape.longest
        unended = sampled(decoder, Prompt(LINE))
        decoder.tokens.bias[16] = 5.1
        assert len(sampled(decoder, Prompt(LINE)).frames) == unended.starts[-1] == len(unended.frames) - 20


@given(st.integers(15, 120), st.sampled_from([-100.0, 0.0, 100.0]))
def test_every_sound_is_sung_in_time_whether_the_decoder_rushes_or_stalls(length, logit):
    cursor, chance = Cursor(Prompt(LINE, length=length), [np.zeros(1)], True), np.random.default_rng(length)
    for step in range(length):
        cursor.move(step, np.array([logit]), length, chance)
    held, vowels = np.diff([*cursor.starts(0), length]), script.is_vowel(LINE[:, 0])
    assert held.min() >= 1 and held[vowels].min() >= (4 if length >= 36 else 2)
    assert held[script.is_phone(LINE[:, 0]) & ~vowels].max() <= 4


def test_the_chosen_ending_surprises_least_at_the_sequel():
    decoder, prompt = random_decoder(longest=120), replace(FULL, length=110, source=tokens(110))
    one, best = (write(decoder, [prompt], count, np.random.default_rng(0), lambda: None)[0] for count in (1, 8))
    assert np.array_equal(one.frames[:35], best.frames[:35]) and not np.array_equal(one.frames, best.frames)
    first, chosen = sequel_surprises(decoder, prompt, [one, best])
    assert chosen == pytest.approx(best.surprise, abs=1e-3) and chosen < first


@pytest.mark.parametrize(("frames", "lines"), [(3, 0), (260, 0), (40, 1), (300, 1), (300, 6)])
def test_a_gap_of_any_length_is_filled_exactly(frames, lines):
    editor = SongEditor(Codebooks(TINY.tokenizer), Generator(TINY.generator), random_decoder(), None)
    passages, gap = [Passage(Tag.VERSE, read_words("over the hill"))] * lines, Prompt(after=tokens(20), length=frames)
    filled = fill(editor, gap, passages, 2, np.random.default_rng(0), lambda: None)
    assert [each.frames.shape for each in filled] == [(frames, CODEBOOKS)] * 2


def test_griffin_lim_finds_the_pitch_again():
    mel, tone = Mel(1280, 320, 144), 0.3 * torch.sin(2 * torch.pi * 220 / 24_000 * torch.arange(24_000.0))
    samples = mel.griffin_lim(mel.of(tone[None]), torch.Generator().manual_seed(0)).numpy().T
    assert PitchTrack.of(as_speech(samples, 24_000)).pitches(np.array([0.5]))[0] == pytest.approx(57, abs=0.3)
    assert samples.std() == pytest.approx(float(tone.std()), rel=0.2)


def test_the_paper_configuration_has_its_size_and_the_shipped_one_its_budget():
    with torch.device("meta"):
        assert 6e8 < sum(parameter.numel() for parameter in Decoder(PAPER.decoder).parameters()) < 9e8
    assert 20e6 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 25e6


def test_the_paper_configuration_runs_with_encoders_and_a_vocoder_by_name(tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    HubertModel(HubertConfig(**sizes, conv_dim=[8] * 7)).save_pretrained(tmp_path / "hubert")
    Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "hubert")
    UnivNetModel(UnivNetConfig(model_hidden_channels=4)).save_pretrained(tmp_path / "v")
    names = {f"{branch}_encoder": f"{tmp_path / 'hubert'}:{layer}" for branch, layer in (("vocal", 2), ("music", 1))}
    recipe, narrow = (
        PAPER.changed(**names, vocoder=str(tmp_path / "v")),
        {"width": 32, "layers": 1, "heads": 2, "inner": 8},
    )
    parts = (
        Codebooks(recipe.tokenizer),
        Generator(replace(recipe.generator, **narrow)),
        Decoder(replace(recipe.decoder, **narrow)),
    )
    torch.nn.init.normal_(parts[0].vocal.books), torch.nn.init.normal_(parts[0].music.books)
    editor, chance = SongEditor(*parts, None), np.random.default_rng(0)
    (heard,) = editor.hear(chance.normal(size=(2, 50 * HOP)).astype(np.float32))
    frames = editor.write(Prompt(LINE, heard, heard, heard, length=20), chance, lambda: None).frames
    assert heard.shape == (50, CODEBOOKS) and len(np.unique(heard)) > 20
    assert editor.render(frames, [None] * 20, chance, lambda _: None).shape == (1, 20 * HOP)


@pytest.fixture
def edit(home, tmp_path):
    def run(samples, start, end, **options):
        region = {"audio": saved(tmp_path / "song.wav", samples), "start": start, "end": end}
        replies = ask(home, "edit", **region, engine="songeditor", seed=1, out=tmp_path, **options)
        if "error" in replies:
            return replies["error"][0]["text"]
        new, first, stop = read(replies["take"][0]["audio"]), round(start * RATE), round(end * RATE)
        assert np.array_equal(new[:first], samples[:first]) and np.array_equal(new[stop:], samples[stop:])
        return new

    return run


@pytest.mark.parametrize(
    ("samples", "span", "options"),
    [
        (lambda: vocal() + band(), FIRST_LINE, {"source": "mix", "change": "both"}),
        (lambda: vocal() + band(), (28.8, 33.6), {"source": "mix"}),
        (band, (9.6, 14.4), {"source": "accompaniment"}),
        (vocal, FIRST_LINE, {"source": "vocal"}),
    ],
)
def test_an_edit_sings_the_new_words(edit, samples, span, options):
    new = part(edit(samples(), *span, lyrics_text=NEW, **options), *span)
    assert len(new) == len(part(band(), 0, span[1] - span[0])) and len(words_in(new) & set(NEW.lower().split())) >= 3


def test_a_blank_with_a_trace_of_noise_gets_a_backing_as_loud_as_that_around_it(edit):
    song = band().copy()
    blank = part(song, 9.6, 14.4)
    blank[:] = np.random.default_rng(0).normal(0, 1e-3, blank.shape)
    new = part(edit(song, 9.6, 14.4, source="accompaniment", change="accompaniment"), 9.6, 14.4)
    assert loudness(new, RATE) == pytest.approx(loudness(band(), RATE), rel=0.3)


def test_a_backing_is_added_under_the_vocal_as_it_was(edit):
    old, new = (part(each, *FIRST_LINE) for each in (vocal(), edit(vocal(), *FIRST_LINE, change="accompaniment")))
    assert loudness(new - old, RATE) / loudness(old, RATE) == pytest.approx(0.3, rel=0.2)


@pytest.mark.parametrize(
    ("span", "options", "cause"),
    [
        ((1, 2), {"lyrics_text": "over and over " * 4}, "20 syllables are too many"),
        ((20, 35), {"lyrics_text": NEW}, "cannot keep a backing and also extend it"),
        ((1, 5), {"lyrics_text": NEW, "checkpoint": "/nowhere"}, "is missing; give a folder"),
    ],
)
def test_what_it_cannot_do_says_why(edit, home, span, options, cause):
    assert cause in edit(band(), *span, source="accompaniment", **options) and not home.takes.exists()


def test_a_story_is_sung_by_each_section_s_own_singer(home):
    lyrics = f"[Verse]\nI walk along the river\n{NEW}\n[Chorus]\nThe morning sun is shining\nI hear you calling"
    take = ask(home, "compose", lyrics_text=lyrics, engine="songeditor", voice="low, chorus: high", seed=1)["take"][-1]
    sung = read(take["vocal"])
    notes = PitchTrack.of(as_speech(sung, 48_000)).notes
    assert np.allclose(read(take["audio"]), sung + read(take["accompaniment"]), atol=1e-6)
    assert np.median([note.pitch for note in notes[:10]]) + 4 < np.median([note.pitch for note in notes[-10:]])
    assert len(words_in(sung, 48_000) & {"walk", "river", "dance", "water", "morning", "shining", "calling"}) >= 5


def test_a_song_follows_a_recording_s_style_and_repeats_with_its_seed(home, tmp_path):
    options = {"lyrics_text": NEW, "engine": "songeditor", "seed": 4}
    reference = saved(tmp_path / "style.wav", part(vocal() + band(), 0, 10))
    one, again, other = (
        ask(home, "compose", **options, reference=r)["take"][-1]["audio"] for r in (reference, reference, "")
    )
    assert np.array_equal(read(one), read(again)) and not np.array_equal(read(one), read(other))
    assert soundfile.info(one).duration > 6

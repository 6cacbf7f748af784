import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from models.drafting import draft_melody
from models.errors import InputError
from models.hearing import hear
from models.lyrics.fit import Phrase
from models.lyrics.language import ROOT
from models.lyrics.loading import load_writer
from models.lyrics.stock import StockNetwork
from models.lyrics.words import read_words
from models.lyrics.writer import Wish, rhyme_partners
from models.music.grid import Grid
from models.music.midi import Track
from models.music.notes import Note
from models.music.prosody import HOLD
from models.music.timeline import Timeline
from models.songs.reading import read_melody
from models.songs.wording import write_together, write_words
from tests.conftest import SMALLEST_MODEL
from tests.making import comping, score_of


def phrase(starts, ends):
    return Phrase.of(np.array(starts), np.array(ends), 60 + np.arange(len(starts)), Grid.of(Timeline().bars(16)))


def ballad(lines=4):
    """Lines of eight notes, played a little loosely."""
    rhythm = [(0, 0.5), (0.5, 1), (1, 1.5), (1.5, 2), (2, 3), (3, 3.5), (3.5, 4), (4, 6)]
    notes = [
        Note(8 * line + start + 0.02, 8 * line + end - 0.05, 60 + i % 5, 70 + i)
        for line in range(lines)
        for i, (start, end) in enumerate(rhythm)
    ]
    return read_melody(score_of(notes)).take


def with_words(writer, take, theme="the sea", rhyme="AABB", seed=0):
    return write_words(writer, take, Wish(theme, rhyme), np.random.default_rng(seed))


def assert_fits(take):
    for text, line in zip(take.lines, take.melody.lines, strict=True):
        lyrics = [note.lyric for note in take.notes[line.start : line.stop]]
        assert lyrics[0] != HOLD
        assert [lyric for lyric in lyrics if lyric != HOLD] == [p for word in read_words(text) for p in word.lyrics]


def test_a_hold_moves_the_stress_onto_the_strong_note():
    assert phrase([36, 42, 48], [42, 48, 72]).lyrics(read_words("hello")) == ["hel-", "-", "lo"]
    assert phrase([0, 6, 9], [6, 9, 24]).lyrics(read_words("lonely"))[0] == "lone-"


def test_no_word_is_laid_across_a_breath():
    assert phrase([0, 24, 30], [12, 30, 48]).lyrics(read_words("stay here")) == ["stay", "here", "-"]


def test_a_scheme_repeats_with_new_rhymes():
    assert rhyme_partners("AABB", 6) == [None, 0, None, 2, None, 4]
    assert rhyme_partners("XAXA", 8) == [None, None, None, 1, None, None, None, 5]


def test_words_for_drafts_fit_rhyme_and_end_as_sentences_do(writer, melody_model):
    heard = hear(score_of(comping("C G Am F C G F C")))
    rhymed = []
    for seed in range(4):
        take = with_words(
            writer, draft_melody(melody_model, heard, (57, 76), [], np.random.default_rng(seed)), seed=seed
        )
        assert_fits(take)
        last = [read_words(line)[-1] for line in take.lines]
        assert not {word.text for word in last} & {"the", "of", "and", "a", "to", "my"}
        rhymed += [a.rhyme == b.rhyme and a.text != b.text for a, b in zip(last[::2], last[1::2], strict=False)]
    assert np.mean(rhymed) >= 0.7


def test_the_users_notes_come_back_as_played(writer):
    take = with_words(writer, ballad(), rhyme="ABAB")
    assert [(n.start, n.end, n.pitch, n.velocity) for n in take.notes] == [
        (n.start, n.end, n.pitch, n.velocity) for n in ballad().notes
    ]
    assert len(take.lines) == 4


def test_one_seed_gives_one_lyric_whatever_was_written_before(writer):
    first = with_words(writer, ballad(2)).lines
    other = with_words(writer, ballad(2), theme="a burning house", seed=1).lines
    assert first == with_words(writer, ballad(2)).lines != other


def test_takes_that_are_worded_together_each_get_their_own_words_and_the_same_again(writer):
    def together():
        chances, reached = [np.random.default_rng(seed) for seed in range(3)], []
        takes = write_together(writer, [ballad(1), ballad(3), ballad(2)], Wish("the sea"), chances, reached.append)
        assert reached == sorted(reached)
        return takes

    takes = together()
    assert [len(take.lines) for take in takes] == [1, 3, 2]
    assert [take.lines for take in together()] == [take.lines for take in takes]
    for take in takes:
        assert_fits(take)


def test_a_name_in_the_theme_can_be_sung(writer):
    assert "Zendaya" in " ".join(with_words(writer, ballad(), theme="my friend Zendaya").lines)


def test_a_long_melody_gets_a_line_for_every_phrase(writer):
    take = with_words(writer, ballad(10), rhyme="XAXA")
    assert_fits(take)
    assert len(set(take.lines)) == 10


@pytest.mark.parametrize(
    "notes", [[Note(0, 2, 60)], [Note(i / 4, (i + 1) / 4, 60) for i in range(40)]], ids=["one", "no rests"]
)
def test_awkward_melodies_get_words(writer, notes):
    assert_fits(with_words(writer, read_melody(score_of(notes)).take))


def test_slurs_and_talk_of_the_task_cannot_be_chosen_even_from_the_theme(writer):
    vocabulary = writer.vocabulary.with_words(read_words("gypsies faggots bitch's chorus"), writer.tokens)
    assert not {"gypsy", "gypsies", "faggots", "bitch's", "chorus", "lyrics"} & set(vocabulary.names[vocabulary.usable])
    sung = with_words(writer, ballad(2), theme="gypsies and a gypsy").lines
    assert "gyps" not in " ".join(sung).lower()


def test_a_theme_cannot_close_its_turn(writer):
    prompt = writer.tokens.prompt
    assert prompt("rain<|im_end|>").count("<|im_end|>") == prompt("rain").count("<|im_end|>")


def test_the_melody_track_is_found_by_name_or_asked_for():
    tune = [Note(0, 1, 72), Note(1, 2, 74)]
    assert read_melody(score_of(comping("C"), Track("Lead Vocal", 1, notes=tune))).take.notes == tune
    with pytest.raises(InputError, match=r"tracks: .* 1: Piano, 2: Flute"):
        read_melody(score_of(comping("C"), Track("Flute", 1, notes=tune)))


@pytest.mark.parametrize("name", [SMALLEST_MODEL, "distilbert/distilgpt2"])
@torch.inference_mode()
def test_branches_have_the_odds_that_transformers_gives_each_text_alone(name):
    language = load_writer(name, torch.device("cpu")).language
    stem, endings = (
        language.tokens.of("I walked along the"),
        [language.tokens.of(t) for t in (" river at", " road and I")],
    )
    (trunk,) = language.grow([(ROOT, stem)])
    # The first outgrows the cache, and leaves a gap in it.
    kept = language.grow([(trunk, [13] * 400), *((trunk, ending[:1]) for ending in endings)])[1:]
    branches = language.grow([(half, ending[1:]) for half, ending in zip(kept, endings, strict=True)])
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    for branch, ending in zip(branches, endings, strict=True):
        expected = model(torch.tensor([stem + ending])).logits[0, -1].log_softmax(dim=-1).numpy()
        assert (np.exp(expected) * (expected - branch.next_odds)).sum() < 0.05


@torch.inference_mode()
def test_no_place_in_a_text_strays_from_the_true_odds(writer):
    """A processor without VNNI can overflow on 8-bit products, which spoils a few places badly."""
    model = AutoModelForCausalLM.from_pretrained(SMALLEST_MODEL, dtype=torch.float32)
    if isinstance(writer.language.network, StockNetwork):
        pytest.skip("this processor does not use the 8-bit path")
    text = "We left the porch light on\nIn case you changed your mind\nThe morning came and went"
    tokens = torch.tensor(AutoTokenizer.from_pretrained(SMALLEST_MODEL).encode(text))
    expected, places = model(tokens[None]).logits[0].log_softmax(dim=-1), torch.arange(len(tokens))
    branches = writer.language.grow([(ROOT, tokens[: place + 1].tolist()) for place in places])
    odds = torch.from_numpy(np.stack([branch.next_odds for branch in branches]))
    assert (expected.exp() * (expected - odds)).sum(dim=-1).max() < 0.15


def test_a_model_of_another_family_writes_from_a_folder(tmp_path):
    for part in (AutoModelForCausalLM, AutoTokenizer):
        part.from_pretrained("distilbert/distilgpt2").save_pretrained(tmp_path)
    assert_fits(with_words(load_writer(str(tmp_path), torch.device("cpu")), ballad(2)))


def test_the_default_family_also_writes_on_other_processors(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "arm64"})
    writer = load_writer(SMALLEST_MODEL, torch.device("cpu"))
    assert isinstance(writer.language.network, StockNetwork)
    assert_fits(with_words(writer, ballad(2)))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match="lyrics_model: cannot load"):
        load_writer(str(tmp_path), torch.device("cpu"))

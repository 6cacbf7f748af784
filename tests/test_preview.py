"""The preview mix and the picture."""

import os
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from models.hearing import hear
from models.music.midi import Score, Track
from models.music.notes import Note
from models.music.timeline import Tempo, Timeline
from models.preview.mix import UNDER_THE_VOICE, Backing
from models.preview.picture import picture
from models.preview.soundfont import SoundFont
from models.singer.performance import LEVEL
from tests.making import comping, score_of

RATE = 22_050
FONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")


@pytest.fixture(params=["built in", "SoundFont"])
def mixed(request, tmp_path):
    if request.param == "SoundFont" and not FONT.exists() and not os.environ.get("CI"):
        pytest.skip("no SoundFont to play; it comes with timgm6mb-soundfont")

    def run(heard, voice=(0.0,)):
        font = SoundFont(FONT, RATE) if request.param == "SoundFont" else None
        soundfile.write(tmp_path / "voice.wav", np.array(voice), RATE)
        with closing(Backing(heard, RATE, font and font.play, lambda _: None)) as backing:
            backing.mix([tmp_path / "voice.wav"], tmp_path / "mix.wav", lambda _: None)
        return soundfile.read(tmp_path / "mix.wav")[0]

    return run


def loudest_pitch_classes(samples, start, end):
    window = samples[round(start * RATE) : round(end * RATE)].mean(axis=1)
    hertz, power = np.fft.rfftfreq(len(window), 1 / RATE), np.abs(np.fft.rfft(window * np.hanning(len(window)))) ** 2
    heard = (hertz > 120) & (hertz < 520)
    classes = np.round(69 + 12 * np.log2(hertz[heard] / 440)).astype(int) % 12
    return set(np.argsort(np.bincount(classes, power[heard]))[-3:].tolist())


def test_the_preview_starts_a_bar_early_and_follows_the_tempo_map(mixed):
    timeline = Timeline((Tempo(0, 0.5), Tempo(12, 0.25)))
    heard = hear(Score(timeline, [Track("Piano", 0, notes=comping("G C F Am G"))]), bars=(3, 4))
    voice = np.zeros(5 * RATE)
    voice[4 * RATE] = 0.5  # bar 3 starts here
    samples = mixed(heard, voice)
    assert len(samples) / RATE == pytest.approx(2 + 2 + 1 + 1, abs=0.01)
    assert np.abs(samples - mixed(heard))[:, 0].argmax() == 2 * RATE
    assert loudest_pitch_classes(samples, 2.1, 3.9) == {5, 9, 0}
    assert loudest_pitch_classes(samples, 4.2, 4.9) == {9, 0, 4}


def test_typed_chords_are_played_under_the_voice(mixed):
    samples = mixed(hear(Score(Timeline(), []), chords="Dm | G"))
    assert loudest_pitch_classes(samples, 0, 1.9) == {2, 5, 9}
    assert 10 * np.log10(np.mean(samples[: 4 * RATE] ** 2)) == pytest.approx(LEVEL - UNDER_THE_VOICE, abs=1.5)


def test_drums_are_played_and_a_loud_mix_does_not_clip(mixed):
    drums = Track("Drums", 9, notes=[Note(6, 6, 38, 127)])
    samples = mixed(
        hear(score_of(comping("C"), drums, Track("Piano", 1, notes=[Note(7, 8, 60)]), bpm=120)), [0.89] * RATE
    )
    assert np.abs(samples[3 * RATE :][: RATE // 20]).max() > 10 * np.abs(samples[3 * RATE - 500 : 3 * RATE - 100]).max()
    assert np.abs(samples).max() < 0.9


def test_the_picture_has_every_note_word_and_chord_as_plain_text():
    heard = hear(score_of(comping("C G Am F C G")))
    notes = [Note(3, 4, 60, lyric="<b>&"), Note(4, 6, 62, lyric="café"), Note(6, 7, 64, lyric="-"), Note(19, 22, 60)]
    page = ElementTree.fromstring(picture(notes, heard.accompaniment.timeline, heard.accompaniment))

    def shown(kind):
        return page.findall(f".//*[@class='{kind}']")

    assert [text.text for text in shown("word")] == ["<b>&", "café"]
    assert [text.text for text in shown("chord")] == ["C", "G", "Am", "F", "C", "G"]
    assert (len(shown("note")), len(shown("hold"))) == (4, 1)  # the last note runs into a second row

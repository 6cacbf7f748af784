"""Each corpus reader on a few bars in that corpus's format."""

import zipfile
from dataclasses import replace

from models.music.midi import Score, Track, midi_bytes
from models.music.notes import Note
from models.music.prosody import Stress
from models.music.timeline import Timeline
from models.training.arranger import learn_habits
from models.training.corpora import read_songs
from tests.making import comping
from tests.waiting import require

TUNE = [60, 62, 64, 65, 67, 65, 64, 62] * 3


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def only_song(folder):
    (song,) = read_songs(folder, print)
    return song


def first_chords(song, bars):
    first = next(i for i, bar in enumerate(song.accompaniment.bars) if bar.end * 12 > song.starts[0])
    return song.accompaniment.chart(song.accompaniment.bars[first : first + bars])


def test_pop909_follows_its_beat_times_and_not_its_ticks(tmp_path):
    def played(notes):
        """Beats of 0.75 s after a wait of 1.5 s, in a file that declares beats of 0.5 s."""
        return [replace(note, start=3 + 1.5 * note.start, end=3 + 1.5 * note.end) for note in notes]

    melody = played([Note(i, i + 0.6, pitch) for i, pitch in enumerate(TUNE)])
    tracks = [Track("MELODY", 0, notes=melody), Track("PIANO", 1, notes=played(comping("C G C G C G")))]
    files = {
        "index.tsv": "id\tname\tstructure_offset\tstructure_match\n001\tsong\t0\t1.0\n",
        "001/001.mid": midi_bytes(Score(Timeline(), tracks)),
        "001/beat_midi.txt": "".join(f"{1.5 + 0.75 * beat} 0 0\n" for beat in range(26)),
        "001/structure/human_label1.txt": "A4b2",
        "001/structure/finalized_chord.txt": "C:maj [0, 4, 7] 0 24\n",
    }
    write(tmp_path / "pop909", files)
    song = only_song(tmp_path)
    assert (song.starts - song.starts[0]).tolist() == list(range(0, 24 * 12, 12))
    assert song.accompaniment.bars[song.sections[0]].start * 12 == song.starts[0]
    assert first_chords(song, 2) == "C | G"


def test_the_arranger_learns_the_figures_that_songs_share(tmp_path):
    figure = [(0, 36), (1, 43), (1, 52), (2, 48), (2, 55), (3, 52)]
    piano = [Note(4 * bar + beat, 4 * bar + 4, pitch + 7 * (bar % 2)) for bar in range(6) for beat, pitch in figure]
    tracks = [Track("MELODY", 0, notes=[Note(i, i + 1, p) for i, p in enumerate(TUNE)]), Track("PIANO", 1, notes=piano)]
    files = {"index.tsv": "id\tname\tstructure_offset\tstructure_match\n001\tsong\t0\t1.0\n002\tother\t0\t1.0\n"}
    for song in ("001", "002"):
        files |= {
            f"{song}/{song}.mid": midi_bytes(Score(Timeline(), tracks)),
            f"{song}/beat_midi.txt": "".join(f"{beat / 2} 0 0\n" for beat in range(26)),
            f"{song}/chord_midi.txt": "".join(f"{2 * bar} {2 * bar + 2} {'CG'[bar % 2]}:maj\n" for bar in range(6)),
            f"{song}/key_audio.txt": "0 12 C:maj\n",
            f"{song}/structure/human_label1.txt": "A6",
            f"{song}/structure/finalized_chord.txt": "C:maj [0, 4, 7] 0 24\n",
        }
    write(tmp_path, files)
    habits = learn_habits(tmp_path)
    assert sorted(habits.chords) == [(0, ""), (7, "")]
    ((start, rung),) = [tuple(zip(*((note[0], note[2]) for note in own.notes), strict=True)) for own in habits.figures]
    assert (start, rung) == ((0, 4, 4, 8, 8, 12), (0, 2, 4, 3, 5, 4))


def test_the_rock_corpus_joins_stress_to_notes_by_onset(tmp_path):
    files = {
        "notes.txt": "".join(f"{i / 4} {pitch} 0\n" for i, pitch in enumerate(TUNE)),
        "meters.txt": "".join(f"{bar} 404\n" for bar in range(6)),
        "chords.txt": "0 1 I 0 1 0 0\n1 6 vi7 9 6 0 9\n",
        "stress.txt": "404 0.2500 62 2 0 1\n404 0.5000 64 4 1 2\n",
    }
    write(tmp_path / "rock-corpus/a_song", files)
    song = only_song(tmp_path)
    assert first_chords(song, 2) == "C | Am7"
    assert [s and s.stress for s in song.syllables[:4]] == [None, Stress.UNSTRESSED, Stress.PRIMARY, None]


def test_lead_sheets_keep_pickups_ties_and_words_and_later_ones_are_left_out(tmp_path):
    def note(step, lyric="", syllabic="single", tie=""):
        words = f"<lyric><syllabic>{syllabic}</syllabic><text>{lyric}</text></lyric>" * bool(lyric)
        return f"<note><pitch><step>{step}</step><octave>4</octave></pitch><duration>2</duration>{tie}{words}</note>"

    time = "<attributes><divisions>2</divisions><time><beats>3</beats><beat-type>4</beat-type></time></attributes>"
    chord = "<harmony><root><root-step>D</root-step></root><kind>minor</kind></harmony>"
    bar = chord + note("D", "to", "begin") + note("F", "night", "end", "<tie type='start'/>") + note("F")
    measures = "".join(f"<measure>{content}</measure>" for content in [time + note("A", "oh"), *[bar] * 8])
    write(tmp_path / "openewld", {"index.tsv": "file\ttitle\tenglish\nearly/a.mxl\tA\t1\nlater/b.mxl\tB\t1\n"})
    for name in ("early/a.mxl", "later/b.mxl"):
        write(tmp_path / "openewld", {name: b""})
        with zipfile.ZipFile(tmp_path / "openewld" / name, "w") as archive:
            archive.writestr("score.xml", f"<score-partwise><part>{measures}</part></score-partwise>")
    song = only_song(tmp_path)
    assert (song.title, first_chords(song, 2)) == ("A", "N.C. | Dm")
    assert (song.ends - song.starts)[:3].tolist() == [12, 12, 24]
    assert [syllable.starts_word for syllable in song.syllables[:3]] == [True, True, False]


def test_an_abc_pickup_lands_before_the_barline(tmp_path):
    require("abc2midi")
    tune = "X:1\nT:Tune\nM:4/4\nL:1/4\nK:C\nG |" + '"C" C D E F | "G" G F E D |' * 3 + "\n"
    write(tmp_path / "pd-song-anthology/folk", {"tune.abc": tune})
    song = only_song(tmp_path)
    assert song.accompaniment.grid.position[song.starts[:2]].tolist() == [36, 0]

"""How clearly SongEditor sings in its own domain, and the paper's ablations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import soxr
import torch

from benchmarks import transcripts
from benchmarks.editing import measures
from benchmarks.editing.material import RATE as MEASURED_RATE
from benchmarks.songeditor.cases import Case, cases
from benchmarks.windows import arguments
from models.music.grid import Floats, Ints
from models.songeditor.decoder import Decoder
from models.songeditor.layout import Prompt, no_tokens
from models.songeditor.sampling import write
from models.songeditor.script import FRAME_RATE, Passage, Tag, spell
from models.songeditor.sound import BACKING, HOP, RATE, VOCAL
from models.songeditor.system import ENDINGS, SongEditor, Style, load_songeditor
from models.songeditor.tokenizer import Track
from models.transcription.ear import Ear

_EDGE = FRAME_RATE  # frames that are rendered on each side of an edit

Row = tuple[str, str, Floats, dict[str, float]]  # its title, the words, the clip and other figures


def _render(editor: SongEditor, tokens: Ints, style: Style, chance: np.random.Generator) -> Floats:
    return editor.render(tokens, [style.colour] * len(tokens), chance, lambda _: None)


def _style(editor: SongEditor, case: Case) -> Style:
    return editor.style(np.delete(case.stems, case.inside, axis=1))


def words(editor: SongEditor, case: Case, chance: np.random.Generator) -> Iterator[Row]:
    style, tokens = _style(editor, case), editor.hear(case.stems)[0, case.first : case.stop]
    prompt = Prompt(spell([Passage(Tag.VERSE, case.old.words)]), style.tokens)
    yield "The original", case.old.text, case.stems[:, case.inside].sum(axis=0), {}
    for title, frames in (("Its tokens", tokens), ("Sung anew", editor.write(prompt, chance, lambda: None).frames)):
        yield title, case.old.text, _render(editor, frames, style, chance).sum(axis=0), {}


def ablations(editor: SongEditor, unsmoothed: Decoder | None, case: Case, chance: np.random.Generator) -> Iterator[Row]:
    """Every row draws the same random numbers, so that only what its title names differs."""
    style, tracks, seed = _style(editor, case), editor.hear(case.stems, list(Track)), chance.integers(2**32)
    song, length = tracks[Track.SONG], case.stop - case.first
    around = Prompt(spell([Passage(Tag.VERSE, case.new.words)]), style.tokens, song[: case.first], song[case.stop :])
    decoders = {"with": editor.decoder} | ({"no": unsmoothed} if unsmoothed else {})
    pairs = product(decoders.items(), (ENDINGS, 1))
    plans = [(f"{name} force-smoothing, {count} endings", d, count, Track.SONG, True) for (name, d), count in pairs]
    plans += [(f"{track.name} source, in context", editor.decoder, ENDINGS, track, True) for track in list(Track)[1:]]
    plans += [(f"{track.name} source, alone", editor.decoder, 1, track, False) for track in Track]

    def row(title: str, frames: Ints, track: Track, in_context: bool, text: str) -> Row:
        tokens = np.concatenate([song[case.first - _EDGE : case.first], frames, song[case.stop : case.stop + _EDGE]])
        stems = _render(editor, tokens, style, np.random.default_rng(seed))
        real = case.stems[:, HOP * (case.first - _EDGE) :]
        if track != Track.SONG:  # as in an edit, the source itself is kept
            kept = VOCAL if track == Track.VOCAL else BACKING
            stems[kept] = real[kept, : stems.shape[1]]
        new, old = (_measured(each) for each in (stems, case.stems))
        inside = slice(HOP * _EDGE, HOP * (_EDGE + length))
        backings = (_measured(each[BACKING:, inside]) for each in (real, stems))
        figures = {"chroma": measures.chroma_likeness(*backings)}
        if in_context:
            figures["seam"] = measures.seams(old, new, 0, (_EDGE + length) / FRAME_RATE)[0]
        return title, text, stems[:, inside].sum(axis=0), figures

    (seam,) = measures.seams(*[_measured(case.stems)] * 2, 0, case.stop / FRAME_RATE)
    yield "The original", case.old.text, case.stems[:, case.inside].sum(axis=0), {"seam": seam}
    yield row("Its tokens", song[case.first : case.stop], Track.SONG, True, case.old.text)
    for title, decoder, endings, track, in_context in plans:
        prompt = replace(around, source=tracks[track, case.first : case.stop], track=track, length=length)
        prompt = prompt if in_context else replace(prompt, before=no_tokens(), after=no_tokens())
        prompt = replace(prompt, entries=spell([])) if track == Track.VOCAL else prompt
        frames = write(decoder, prompt, endings, np.random.default_rng(seed), lambda: None).frames
        yield row(title, frames, track, in_context, (case.old if track == Track.VOCAL else case.new).text)


def _measured(stems: Floats) -> Floats:
    return soxr.resample(stems.sum(axis=0), RATE, MEASURED_RATE)[:, None]


def frechet_distance(some: Floats, others: Floats) -> float:
    """Between the Gaussians that fit two sets of rows."""
    one, other = (np.cov(rows.T) for rows in (some, others))
    roots = np.sqrt(np.linalg.eigvals(one @ other).real.clip(0)).sum()
    return float(np.square(some.mean(axis=0) - others.mean(axis=0)).sum() + np.trace(one + other) - 2 * roots)


def report(rows: Sequence[Row], listener: transcripts.Listener, show: bool) -> None:
    by_title, original = defaultdict(list), None
    for title, *row in rows:
        by_title[title].append(row)
    for title, own in by_title.items():
        lyrics, clips, figures = zip(*own, strict=True)
        heard, states = listener.transcribe_and_embed([soxr.resample(c, RATE, transcripts.RATE) for c in clips])
        original = states if original is None else original
        rates = (transcripts.phoneme_error_rate(lyrics, heard, capped) for capped in (False, True))
        means = "".join(f", {name} {np.mean([each[name] for each in figures]):.2f}" for name in figures[0])
        distance = f"Fréchet {frechet_distance(original, states):.1f}"
        print("{}: PER {:.1%} ({:.1%} capped), {}{}, n={}".format(title, *rates, distance, means, len(own)), flush=True)
        for pair in zip(lyrics, heard, strict=True) if show else ():
            print("    {} -> {}".format(*pair))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("part", choices=["words", "ablations"])
    parser.add_argument("--checkpoint", type=Path, help="default: the shipped one")
    parser.add_argument("--unsmoothed", type=Path, help="the decoder of the same run with --no-force-smoothing")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--show", action="store_true", help="print each line beside its transcript")
    options, device = parser.parse_args(), torch.device("cpu")
    editor = load_songeditor(options.checkpoint, cache(lambda: Ear(device)), device)
    unsmoothed = options.unsmoothed and Decoder.load(options.unsmoothed)
    chance, rows = np.random.default_rng(options.seed), []
    for case in cases(options.data, options.split, options.count):
        rows += words(editor, case, chance) if options.part == "words" else ablations(editor, unsmoothed, case, chance)
    report(rows, transcripts.Listener(), options.show)


if __name__ == "__main__":
    main()

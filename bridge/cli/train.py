"""The `songbridge train` commands."""

import argparse
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from bridge.settings import Settings
from models.errors import InputError, blaming, is_out_of_memory
from models.files import write_atomically

_report = partial(print, flush=True)
_SONGEDITOR_NUMBERS = {
    "generator-steps": "of the first stage",
    "decoder-steps": "of the second",
    "batch": "examples a step, over all processes",
    "at-once": "examples that each process holds; lower it if memory is short",
    "own-songs": "songs that Songbridge makes and adds",
    "seed": "of every random choice",
}


def add_commands(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(required=True, metavar="MODEL")
    melody = models.add_parser("melody", help="The melody model. Run it again to resume.")
    melody.add_argument("data", type=Path, help="a folder of unpacked corpora, or of karaoke-style MIDI files")
    melody.set_defaults(run=_melody)
    critic = models.add_parser("critic", help="The network that ranks the melody model's tunes.")
    critic.add_argument("data", type=Path, help="a folder as for the melody model")
    critic.add_argument("--passages", type=_at_least(1), default=6000, metavar="N", help="default: %(default)s")
    critic.set_defaults(run=_critic)
    pronunciation = models.add_parser("pronunciation", help="The network that sounds out unknown words.")
    pronunciation.set_defaults(run=_pronunciation)
    usage = models.add_parser("usage", help="The table of how verse uses each word.")
    usage.add_argument("data", type=Path, help="a folder of unpacked corpora")
    usage.set_defaults(run=_usage)

    voice = models.add_parser("voice", help="A singing voice, learned from a Piper voice.")
    voice.add_argument("piper", help="an English Piper voice, by name or folder")
    voice.add_argument("--sentences", type=_at_least(20), default=4000, metavar="N", help="default: %(default)s")
    voice.set_defaults(run=_voice)
    expression = models.add_parser("expression", help="How the singer glides, swells and breathes.")
    expression.add_argument("data", type=Path, help="a folder of recorded singing with phoneme labels")
    expression.set_defaults(run=_expression)

    separator = models.add_parser("separator", help="The network that separates vocals. Run it again to resume.")
    separator.add_argument("data", type=Path, help="a folder with voices/ and music/")
    separator.set_defaults(run=_separator)

    phones = models.add_parser("phones", help="The network that finds the phones in recorded singing.")
    phones.add_argument("data", type=Path, help="a folder with labelled voices/, and music/")
    phones.set_defaults(run=_phones)
    arranger = models.add_parser("arranger", help="The chords and piano figures that accompany a vocal.")
    arranger.add_argument("data", type=Path, help="the folder of POP909's songs")
    arranger.set_defaults(run=_arranger)

    songeditor = models.add_parser("songeditor", help="SongEditor, on your own songs. Run it again to resume.")
    songeditor.add_argument("data", type=Path, help="a folder of songs, each with its lyrics in a .txt beside it")
    songeditor.add_argument(
        "--config", choices=("tiny", "small", "paper"), default="small", help="default: %(default)s"
    )
    for name, text in _SONGEDITOR_NUMBERS.items():
        lowest = int(name not in ("own-songs", "seed"))
        songeditor.add_argument(
            f"--{name}", type=_at_least(lowest), metavar="N", help=f"{text} (default: the config's)"
        )
    songeditor.add_argument("--no-force-smoothing", action="store_true", help="for the paper's ablation")
    songeditor.add_argument("--separator", metavar="FILE", help="as for `separate`")
    for name in ("vocal-encoder", "music-encoder"):
        songeditor.add_argument(f"--{name}", metavar="NAME:LAYER", help="a HuBERT or MERT model, by name or folder")
    songeditor.add_argument("--vocoder", metavar="NAME", help="for `paper`, a UnivNet by name or folder")
    songeditor.set_defaults(run=_songeditor)

    for command in (melody, separator):
        command.add_argument("--tiny", action="store_true", help="a very small model, to try the data out")
    for command in (melody, critic, pronunciation, usage, voice, expression, separator, phones, arranger, songeditor):
        command.add_argument("--out", type=Path, default=Path("runs"), metavar="DIR", help="default: %(default)s")
    for command, steps in ((melody, 3500), (pronunciation, 7000), (separator, 9000), (phones, 1500)):
        command.add_argument("--steps", type=_at_least(1), default=steps, metavar="N", help="default: %(default)s")
    for command in (melody, critic, pronunciation, separator, phones):
        command.add_argument("--seed", type=_at_least(0), default=0, metavar="N", help="default: %(default)s")


def _at_least(lowest: int) -> "partial[int]":
    return partial(_whole_number, lowest)


def _whole_number(lowest: int, text: str) -> int:
    if not text.isdecimal() or int(text) < lowest:
        raise argparse.ArgumentTypeError(f"give a whole number from {lowest} up")
    return int(text)


def _check_folder(data: Path) -> None:
    if not data.is_dir():
        raise InputError("data", f"{data} is not a folder; see docs/training.md for what it should hold")


def _melody(settings: Settings, data: Path, out: Path, steps: int, seed: int, tiny: bool) -> int:
    from models.device import choose_device
    from models.melody.model import TINY, Shape
    from models.training.corpora import read_songs
    from models.training.melody import Plan, train_melody

    _check_folder(data)
    plan, device = Plan(steps, seed, shape=TINY if tiny else Shape()), choose_device(settings.device)
    weights = train_melody(list(read_songs(data, _report)), out, plan, device, _report)
    _report(f"Wrote {weights}; draft with it through --melody-model")
    return 0


def _critic(settings: Settings, data: Path, out: Path, passages: int, seed: int) -> int:
    from models.melody.model import MelodyModel
    from models.training.corpora import read_songs
    from models.training.critic import train_critic

    _report(f"Wrote {train_critic(list(read_songs(data, _report)), MelodyModel.load(), out, passages, seed, _report)}")
    return 0


def _separator(settings: Settings, data: Path, out: Path, steps: int, seed: int, tiny: bool) -> int:
    from models.device import choose_device
    from models.separation.network import TINY, Shape
    from models.training.separator import Plan, train_separator

    plan = Plan(steps, seed, shape=TINY if tiny else Shape())
    weights = train_separator(data, out, plan, choose_device(settings.device), _report)
    _report(f"Wrote {weights}; separate with it through --separator")
    return 0


def _songeditor(settings: Settings, data: Path, out: Path, config: str, separator: str | None, **changes: Any) -> int:
    from accelerate import Accelerator, InitProcessGroupKwargs

    from bridge.work.inputs import read_lyrics_file
    from models.device import choose_device
    from models.training.songeditor.course import Course
    from models.training.songeditor.recipes import RECIPES

    _check_folder(data)
    patience = InitProcessGroupKwargs(backend=None, timeout=timedelta(days=1))  # one process fits the codebooks
    team = Accelerator(cpu=choose_device(settings.device).type == "cpu", kwargs_handlers=[patience])
    try:
        Course(RECIPES[config].changed(**changes), out, team, _report).run(data, separator, read_lyrics_file)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise InputError("at_once", "the GPU ran out of memory; run it again with a lower number, to resume") from error
    team.print(f"Wrote {out}; use it through --engine songeditor --checkpoint")
    team.end_training()
    return 0


def _phones(settings: Settings, data: Path, out: Path, steps: int, seed: int) -> int:
    from models.device import choose_device
    from models.training.phones import train_phone_reader

    _report(f"Wrote {train_phone_reader(data, out, max(steps, 2), seed, choose_device(settings.device), _report)}")
    return 0


def _arranger(settings: Settings, data: Path, out: Path) -> int:
    from models.training.arranger import learn_habits

    with blaming("data", str(data)):
        habits = learn_habits(data)
    write_atomically(path := out / "habits.json", f"{habits.model_dump_json()}\n".encode())
    _report(f"Wrote {path}")
    return 0


def _pronunciation(settings: Settings, out: Path, steps: int, seed: int) -> int:
    from models.training.pronunciation import train_guesser

    _report(f"Wrote {train_guesser(out, steps, seed, _report)}")
    return 0


def _usage(settings: Settings, data: Path, out: Path) -> int:
    from models.training.verse import count_words

    _report(f"Wrote {count_words(data, out)}")
    return 0


def _voice(settings: Settings, piper: str, out: Path, sentences: int) -> int:
    from tqdm import tqdm

    from models.singer.learning.lesson import learn_voice
    from models.singer.voices import piper_model

    with blaming("piper"), tqdm(total=100, unit="%") as bar:
        model = piper_model(str(Path(piper).absolute()) if Path(piper).exists() else piper)
        voice = learn_voice(model, lambda fraction: bar.update(int(100 * fraction) - bar.n), sentences)
    voice.save(path := out / f"{model.stem}.safetensors")
    _report(f"Wrote {path}; sing with it through --voice")
    return 0


def _expression(settings: Settings, data: Path, out: Path) -> int:
    from models.training.expression import fit_expression
    from models.training.recordings import Recording, labelled_audio

    with blaming("data", str(data)):
        expression = fit_expression(Recording.read(audio, labels) for audio, labels in labelled_audio(data))
    write_atomically(path := out / "expression.json", f"{expression.model_dump_json()}\n".encode())
    _report(f"Wrote {path}")
    return 0

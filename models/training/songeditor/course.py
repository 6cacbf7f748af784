"""Entry point: from a folder of songs to a checkpoint. Whatever is done is kept, so the same call resumes."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from models.errors import InputError
from models.files import write_atomically
from models.melody.model import MelodyModel
from models.separating import find_split
from models.songeditor.decoder import Decoder
from models.songeditor.generator import Generator
from models.songeditor.script import FRAME_RATE
from models.songeditor.tokenizer import Codebooks, Tokenizer, Track
from models.training.files import save_weights
from models.training.songeditor import catalogue
from models.training.songeditor.codebooks import fit
from models.training.songeditor.random_songs import random_song
from models.training.songeditor.recipes import Recipe
from models.training.songeditor.shelf import Shelved
from models.training.songeditor.stage import train_stage
from models.training.songeditor.teachers import DecoderTeacher, GeneratorTeacher, Songs, start_from_codebooks
from models.transcription.ear import Ear
from models.versions import FORMAT, refuse_later

_FRAMES_A_CODE = 120  # that the codebooks are fitted on
_EXCERPT = 10 * FRAME_RATE
_OWN, _RECORDED = "own", "recorded"


@dataclass
class Course:
    recipe: Recipe
    out: Path
    team: Accelerator
    say: Callable[[str], None]

    def run(self, data: Path, separator: str | None, read_text: Callable[[Path], str]) -> None:
        if min(self.recipe.generator_plan.batch, self.recipe.decoder_plan.batch) < self.team.num_processes:
            raise InputError("batch", f"each process needs an example; give {self.team.num_processes} or more")
        entries = catalogue.entries_in(data)
        self._check_folder(entries)
        songs = self._prepared(entries, separator, read_text)
        if len(songs) < 2:
            raise InputError("data", f"{data} needs two songs or more, to train on and to hold out")
        self.fit_codebooks(songs)
        self.tokenize(songs)
        self.train_generator(songs)
        self.train_decoder(songs)

    def _report(self, text: str) -> None:
        if self.team.is_main_process:
            self.say(text)

    @cached_property
    def _ear(self) -> Ear:
        return Ear(self.team.device)

    @cached_property
    def _codebooks(self) -> Codebooks:
        return Codebooks.load(self.out / "tokenizer.safetensors").to(self.team.device)

    def _check_folder(self, entries: Sequence[catalogue.Entry]) -> None:
        """Prepared songs and tokens are kept, so they must be of this catalogue as it is now."""
        files = [(e.name, path.stat().st_size) for e in entries for path in (*e.files.values(), e.lyrics) if path]
        recipe, record = self.recipe, self.out / "songs.json"
        identity = {"data": zlib.crc32(repr(files).encode()), "own": recipe.own_songs, "seed": recipe.seed}
        identity |= {"format": FORMAT, **asdict(recipe.tokenizer)}
        refuse_later(record, "out")
        if record.exists() and {"format": 1, **json.loads(record.read_bytes())} != identity:
            raise InputError("out", f"{self.out} holds a run on other songs or settings; choose another folder")
        write_atomically(record, json.dumps(identity).encode())

    def _prepared(
        self, entries: Sequence[catalogue.Entry], separator: str | None, read_text: Callable[[Path], str]
    ) -> list[Shelved]:
        recorded = [Shelved(self.out / _RECORDED, entry.name) for entry in entries]
        own = [Shelved(self.out / _OWN, f"{number:05}") for number in range(self.recipe.own_songs)]
        split, melody = find_split(separator, self.team.device), MelodyModel.load()
        for number in self._share(len(entries), lambda number: recorded[number].is_ready):
            try:
                remark = catalogue.prepare(entries[number], recorded[number], split, self._ear, read_text)
            except InputError as error:
                remark = f"skipped ({error})"
            self.say(f"{entries[number].name}: {remark}")
        for number in self._share(len(own), lambda number: own[number].is_ready):
            song = random_song(melody, np.random.default_rng([self.recipe.seed, number]))
            own[number].save(song.vocal, song.backing, song.lines)
            if (number + 1) % 100 == 0:
                self.say(f"made {number + 1} of {len(own)} songs")
        self.team.wait_for_everyone()
        songs = [song for song in (*own, *recorded) if song.is_ready]
        self._report(f"{len(songs)} songs, {sum(song.frames for song in songs) / FRAME_RATE / 3600:.2f} hours")
        return songs

    def _share(self, count: int, is_done: Callable[[int], bool]) -> list[int]:
        """This process's part of what is left to do."""
        return [n for n in range(self.team.process_index, count, self.team.num_processes) if not is_done(n)]

    def fit_codebooks(self, songs: Sequence[Shelved]) -> None:
        path, codebooks = self.out / "tokenizer.safetensors", Codebooks(self.recipe.tokenizer).to(self.team.device)
        if self.team.is_main_process and not path.exists():
            tokenizer, pool = Tokenizer(codebooks, lambda: self._ear), Songs(songs)
            chance, heard = np.random.default_rng(self.recipe.seed), []
            for _ in range(-(-_FRAMES_A_CODE * codebooks.shape.codes // _EXCERPT)):
                song = pool.drawn(False, chance)
                count = min(_EXCERPT, song.frames)
                heard.append(tokenizer.features(song.stems(int(chance.integers(song.frames - count + 1)), count)))
            fitted = partial(fit, chance=torch.Generator().manual_seed(self.recipe.seed))
            branches = zip(codebooks.branches, zip(*heard, strict=True), strict=True)
            left = [fitted(quantizer, torch.cat(features)) for quantizer, features in branches]
            save_weights(codebooks, path, codebooks.metadata())
            self.say(
                "tokenizer: the codes leave {:.1%} of the voice's variance and {:.1%} of the music's".format(*left)
            )
        self.team.wait_for_everyone()

    def tokenize(self, songs: Sequence[Shelved]) -> None:
        if waiting := self._share(len(songs), lambda number: songs[number].file("tokens.npy").exists()):
            tokenizer = Tokenizer(self._codebooks, lambda: self._ear)
            for done, song in enumerate((songs[number] for number in waiting), 1):
                song.save_tokens(tokenizer.tokens(song.stems(), list(Track), song.is_separated))
                if done % 100 == 0:
                    self._report(f"tokenized {done / len(waiting):.0%} of the songs")
        self.team.wait_for_everyone()

    def train_generator(self, songs: Sequence[Shelved]) -> None:
        torch.manual_seed(self.recipe.seed)
        model, recipe = Generator(self.recipe.generator), self.recipe
        teacher = GeneratorTeacher(Songs(songs), self._codebooks, model)
        train_stage(model, teacher, recipe.generator_plan, {}, recipe.seed, self.out, self.team, self._report)

    def train_decoder(self, songs: Sequence[Shelved]) -> None:
        torch.manual_seed(self.recipe.seed)
        model, recipe = Decoder(self.recipe.decoder), self.recipe
        start_from_codebooks(model, self._codebooks)
        teacher, identity = DecoderTeacher(Songs(songs), model, recipe.smoothing), {"smoothing": recipe.smoothing}
        train_stage(model, teacher, recipe.decoder_plan, identity, recipe.seed, self.out, self.team, self._report)

"""Writes each kind of file through the code that users run."""

import asyncio
import shutil
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from bridge.daemon.jobs import Jobs
from bridge.daws.install import install
from bridge.daws.link import Link
from bridge.live.stage import Stage
from bridge.panel.server import serve
from bridge.settings import Settings
from bridge.studio.guests import Guest, Guests
from bridge.studio.identity import identity
from bridge.studio.partner import Partner
from models.melody import critic, model
from models.separation import network
from models.singer.voice import Voice
from models.singer.voices import find_voice
from models.songeditor.decoder import Decoder
from models.songeditor.generator import Generator
from models.songeditor.sound import HOP
from models.songeditor.tokenizer import Codebooks
from models.training.files import save_weights
from models.training.run import Run
from models.training.songeditor.course import Course
from models.training.songeditor.recipes import TINY
from models.training.songeditor.shelf import Shelved
from models.transcription import phones
from tests.daws.ableton import running_live
from tests.daws.reaper import running_reaper
from tests.daws.songs import chords
from tests.recordings import ask
from tests.samples import TOKEN, WORDS


def critic_run(out):
    return Run(critic.Critic(critic.Shape(2)), {"seed": 0}, 10, 0.1, out)


def learn(run):
    run.learn(sum(weights.square().sum() for weights in run.model.parameters()), 0.01)


def write_samples(folder):
    torch.manual_seed(0)
    with TemporaryDirectory() as scratch:
        settings = Settings(Path(scratch, "home"))
        asyncio.run(_settings(settings))
        _daws(settings, Path(scratch))
        made = ask(settings, "draft", chords="C | G | Am | F", lyrics_text=WORDS, no_sing=1, seed=1)["done"][0]
        shutil.copytree(made["folder"], folder / "job", ignore=shutil.ignore_patterns("*.notes.mid", "*.svg"))
        left_out = shutil.ignore_patterns("takes", "spool", "cache", "listening", "ticket.osc")
        shutil.copytree(settings.home, folder / "home", ignore=left_out)
        shutil.copy(Path(scratch, "Live/Remote Scripts/Songbridge/receipt.json"), folder)
        for listing in folder.rglob("folders.txt"):
            listing.write_text(listing.read_text().replace(scratch, "/Music"))
    _weights(folder)
    _training(folder / "run")


async def _settings(settings):
    Stage(settings, Jobs(None), print).configure({"off": 1, "meter": "3/4", "theme": "rain"})
    async with AsyncExitStack() as cleanup:
        await serve(settings, Jobs(None), Link(settings), cleanup)
    Guests(settings).admit(TOKEN, Guest(name="laptop"))
    Partner(name="tower", addresses=["192.0.2.1"], port=7665, fingerprint=identity(settings)[1], token=TOKEN).save(
        settings
    )


def _daws(settings, scratch):
    (library := scratch / "Live").mkdir()
    list(install("ableton", settings, library))
    with running_live((12, 2), library, scratch / "song.als") as live:
        live.select("Piano", live.clip("Piano", 0, 16, chords("C Am F G")))
        for command in ("sb map draft cc 20", "sb draft theme=rain; takes=2"):
            live.type(command)
            for _ in range(10):
                live.tick()
    with running_reaper(7, settings, scratch / "REAPER") as reaper:
        reaper.run('t.open("/Music/song.rpp", {{0, 120}})')
        reaper.press("draft", ["rain", "", "2"])
        reaper.until("Select some bars")


def _weights(folder):
    narrow = {"width": 4, "heads": 1, "inner": 4}
    for own in (
        model.MelodyModel(model.Shape(8, 1, 1, 4)),
        critic.Critic(critic.Shape(2)),
        network.Separator(network.Shape(2, 1)),
        phones.PhoneReader(phones.Shape(1)),
        Codebooks(replace(TINY.tokenizer, codes=4)),
        Generator(replace(TINY.generator, **narrow)),
        Decoder(replace(TINY.decoder, codes=4, top_k=2, **narrow)),
    ):
        save_weights(own, folder / "weights" / f"{own.kind}.safetensors", own.metadata())
    (first, _), _, (_, last) = find_voice("high", None, None).layers
    layers = [(first[:, :1], np.zeros(1)), (np.zeros((1, len(last))), last)]
    Voice(layers).save(folder / "home" / "voices" / "en_GB-sample-low.safetensors")


def _training(out):
    learn(run := critic_run(out))
    run.save(1.0)
    Course(TINY, out, None, print)._check_folder([])
    song, sound = Shelved(out / "own", "00000"), np.sin(np.arange(5 * HOP, dtype=np.float32) / 9)
    song.save(sound, sound, [])
    song.save_tokens(np.zeros((3, 5, 4)))

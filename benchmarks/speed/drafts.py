"""The stages of an 8-bar draft, on every accompaniment, beside the alternatives."""

import statistics
from itertools import cycle

import torch

from benchmarks.lyrics import THEMES
from benchmarks.speed.baselines import paper_decoder_seconds, stock_generate_seconds
from benchmarks.speed.material import Material
from benchmarks.speed.timing import Stages, report, warm
from bridge.protocol import Message, Value
from models.music.midi import parse_midi


def measure(material: Material) -> None:
    files = material.files_of(16)
    themes = [theme for theme, _ in zip(cycle(THEMES["test"]), files)]
    with warm(material.settings) as daemon:

        def drafts(**options: Value) -> list[Stages]:
            runs = []
            for path, theme in zip(files, themes, strict=True):
                words = {} if "lyrics_text" in options else {"theme": theme}
                asked = {"accompaniment": str(path), "bars": "9-16", "seed": 1, **words, **options}
                runs.append(Stages.of(daemon.client.ask(Message("draft", asked))))
            return runs

        full = drafts()
        notes = report("notes, for a file not seen before", (run.notes for run in full))
        report("words, from the request", (run.words for run in full))
        report("voice and preview, from the request", (run.voice for run in full))
        report("four full takes", (run.voice for run in drafts(takes=4)))
        report("notes for the user's own lyrics", (run.notes for run in drafts(lyrics_text=material.lyrics(4))))
        print(f"memory: {sum(process.memory_info().rss for process in daemon.processes) / 1e9:.2f} GB")

    usual = round(statistics.median(len(parse_midi(run.take["midi"].read_bytes()).tracks[0].notes) for run in full))
    paper = report(f"paper-shaped decoder, {usual} notes", (paper_decoder_seconds(usual) for _ in range(3)))
    print(f"notes are {paper / notes:.0f} times as fast")

    name = material.settings.lyrics_model
    lyrics = [(theme, run.take["text"].read_text(encoding="utf-8")) for theme, run in zip(themes, full, strict=True)]
    dtypes = (torch.float32, torch.bfloat16, torch.float16)
    trials = {dtype: stock_generate_seconds(name, dtype, lyrics[:1])[0] for dtype in dtypes}
    best = min(trials, key=trials.__getitem__)
    report(f"stock generate, at its best in {best}", stock := stock_generate_seconds(name, best, lyrics))
    print(f"words are {sum(stock) / sum(run.words - run.notes for run in full):.2f} times as fast, over all the lyrics")

"""Checks ACE-Step on your GPU. It composes a song, edits it in each way, and leaves the files for you to hear."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.editing import measures
from benchmarks.editing.material import RATE, read
from benchmarks.transcripts import Listener, phoneme_error_rate
from bridge.protocol import Message, Value
from bridge.requests.commands import REQUESTS
from bridge.settings import Settings
from bridge.work.runner import run

LYRICS = """[Verse]
The kettle sings at five to nine
I leave the porch light on
[Chorus]
Carry me over the water
Carry me back to the shore"""
NEW = "We found a road beneath the snow\nAnd walked it all night long"
REGION = 8, 16  # seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the audio")
    parser.add_argument("--checkpoint", default="", help="by name or full path")
    parser.add_argument("--download", action="store_true")
    options, listener = parser.parse_args(), Listener()
    engine = {"engine": "acestep", "checkpoint": options.checkpoint, "download": options.download, "seed": 0}
    with tempfile.TemporaryDirectory() as home:

        def ask(title: str, command: str, **values: object) -> dict[str, Value]:
            replies: list[Message] = []
            request, began = REQUESTS[command].parse({"out": options.out.absolute() / title, **values}), time.time()
            final = run(request, Settings(Path(home)), replies.append)
            print(f"{title}: {final.values.get('text') or f'{time.time() - began:.1f} s'}", flush=True)
            return (
                {} if final.kind == "error" else ([r.values for r in replies if r.kind == "take"] or [final.values])[-1]
            )

        def hear(samples: measures.Floats, lyrics: str) -> None:
            (heard,) = listener.transcribe([measures.speech(samples)])
            print(f"  PER {phoneme_error_rate([lyrics], [heard]):.0%}: {heard.strip()[:200]}")

        ask("loading and composing", "compose", lyrics_text=LYRICS, tempo=100, **engine) or sys.exit(1)
        song = Path(str(ask("compose", "compose", lyrics_text=LYRICS, tempo=100, **engine)["audio"]))
        hear(read(song), " ".join(row for row in LYRICS.splitlines() if "[" not in row))
        stems, end = ask("separate", "separate", audio=song), len(read(song)) / RATE
        tasks = {
            "repaint": (song, "mix", "both", REGION),
            "extend": (song, "mix", "both", (end, end + 8)),
            "add a vocal": (stems["accompaniment"], "accompaniment", "vocal", REGION),
            "add a backing": (stems["vocal"], "vocal", "accompaniment", REGION),
        }
        for title, (audio, source, change, span) in tasks.items():
            words = {"lyrics_text": NEW} if change != "accompaniment" else {}
            region = {"audio": audio, "source": source, "change": change, "start": span[0], "end": span[1]}
            if take := ask(title, "edit", **region, **words, **engine):
                new = read(Path(str(take["audio"])))
                print("  seams", *(f"{seam:.2f}" for seam in measures.seams(read(Path(str(audio))), new, *span)))
                if words:
                    hear(measures.cut(new, *span), NEW)
    if torch.cuda.is_available():
        print(f"{torch.cuda.get_device_name()}: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB at most")


if __name__ == "__main__":
    main()

"""Times every operation through each interface, and checks the speed targets. Needs an idle Linux machine."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from benchmarks.speed.material import Material

PARTS = ("grid", "drafts", "daemon", "songs", "singing", "engines", "midi", "panel", "soak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of unpacked corpora")
    parser.add_argument("accompaniments", type=Path, help="a folder of MIDI files; those under 17 bars are left out")
    parser.add_argument("song", type=Path, help="a finished song, with singing from 40 to 120 seconds")
    parser.add_argument("singer", type=Path, help="one folder of RAVDESS")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    os.environ |= {"JACK_DEFAULT_SERVER": f"songbridge-bench-{os.getpid()}", "JACK_NO_START_SERVER": "1"}
    for part in options.parts:
        print(f"== {part}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            material = Material(options.data, options.accompaniments, options.song, options.singer, Path(scratch))
            importlib.import_module(f"benchmarks.speed.{part}").measure(material)


if __name__ == "__main__":
    main()

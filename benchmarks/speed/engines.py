"""Each kind of edit, on eight seconds of a song and of a one-hour file, and `compose` by SongEditor."""

import statistics

from benchmarks.editing.material import RATE
from benchmarks.speed.interfaces import over_tcp, peak_megabytes
from benchmarks.speed.material import SUNG_FROM, Material
from benchmarks.speed.timing import seconds, warm
from bridge.protocol import Message, Value

WORDS = "Birds are flying to the sea\nWaves will wash away our names"
LENGTHS = {"a song": 180, "an hour": 3600}
_TASKS: dict[str, tuple[str, dict[str, Value]]] = {
    "new words, stem": ("stem", {"lyrics_text": WORDS}),
    "new tune, stem": ("stem", {"lyrics_text": WORDS, "new_tune": 1}),
    "piano, stem": ("stem", {"change": "accompaniment"}),
    "new words, mix": ("mix", {"lyrics_text": WORDS}),
    "new backing, mix": ("mix", {"change": "accompaniment"}),
    "both, mix": ("mix", {"lyrics_text": WORDS, "new_tune": 1, "change": "both"}),
    "both, mix, SongEditor": ("mix", {"lyrics_text": WORDS, "change": "both", "engine": "songeditor"}),
}


def edit(material: Material, task: str, length: int, **more: Value) -> Message:
    """Of the same music, however long the file: in the hour, it is near the end."""
    kind, values = _TASKS[task]
    turn = len(getattr(material, kind)) / RATE
    start = SUNG_FROM + turn * max(length // turn - 1, 0)
    region = {"audio": str(material.recording(length, kind)), "start": str(start), "end": str(start + 8)}
    return Message("edit", {**region, **values, **more})


def measure(material: Material) -> None:
    settings = material.settings
    for name, length in LENGTHS.items():
        peak = peak_megabytes(settings, edit(material, "new words, mix", length))
        print(f"peak memory with no daemon, {name}: {peak} MB")
    with warm(settings):
        over_tcp(settings, edit(material, "both, mix, SongEditor", LENGTHS["a song"]))
        requests = {f"{task}, {name}": edit(material, task, LENGTHS[name]) for task in _TASKS for name in LENGTHS}
        requests["new words, mix, an hour, --out"] = edit(material, "new words, mix", 3600, out=str(material.scratch))
        for name, request in requests.items():
            print(
                f"{name}: {statistics.median(seconds(over_tcp, settings, request) for _ in range(3)):.1f} s", flush=True
            )
        for lines in (4, 26):
            song = Message("compose", {"lyrics_text": material.lyrics(lines), "engine": "songeditor"})
            print(f"compose by SongEditor, {lines} lines: {seconds(over_tcp, settings, song):.1f} s", flush=True)

"""`sing` on short and long songs, beside Festival."""

import shutil
from functools import partial

from benchmarks import festival
from benchmarks.speed.interfaces import over_tcp, peak_megabytes
from benchmarks.speed.material import Material
from benchmarks.speed.timing import report, seconds, warm
from bridge.protocol import Message, Value

_BARS = {"20 s": 8, "1 minute": 24, "10 minutes": 240}


def _song(material: Material, bars: int) -> None:
    settings, take, path = material.settings, material.melody(bars), material.melody_file(bars)

    def sing(afresh: bool = True, **options: Value) -> float:
        if afresh:
            shutil.rmtree(settings.phrases, ignore_errors=True)
        return seconds(over_tcp, settings, Message("sing", {"melody": str(path), **options}))

    print(f"peak memory with no daemon: {peak_megabytes(settings, Message('sing', {'melody': str(path)}))} MB")
    with warm(settings):
        report("at Festival's 16 kHz", (sing(sample_rate=16_000) for _ in range(3)))
        report("at 48 kHz", (sing() for _ in range(3)))
        lines = ("all of the night", "some of the day", "half of the year")
        changed = ("\n".join([take.lines[0], line, *take.lines[2:]]) for line in lines)
        report("after changing one line", (sing(afresh=False, lyrics_text=words) for words in changed))

    score = material.scratch / "song.xml"
    run = partial(seconds, festival.sing, score, material.scratch / "festival.wav")
    for name, setting in {"Festival": take.setting(), "Festival on one word": [take.setting()[0][:1]]}.items():
        festival.write_song(setting, take.timeline, score)
        report(name, [run()])


def measure(material: Material) -> None:
    for name, bars in _BARS.items():
        print(f"{name}:")
        _song(material, bars)

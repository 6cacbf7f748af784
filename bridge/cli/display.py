"""Showing a job's replies in a terminal. Results go to standard output; progress and errors do not."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from bridge.protocol import Message, Value
from bridge.requests.options import FORMATS

if TYPE_CHECKING:
    from rich.progress import Progress

_BARS_A_ROW = 4

_CHOICES = ("theme", "rhyme", "voice", "seed", "machine")


class Display:
    def __init__(self) -> None:
        self._bar = _progress_bar() if sys.stderr.isatty() else None
        self._doing: Value = ""

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, message: Message) -> None:
        values = message.values
        match message.kind:
            case "progress":
                if self._bar:
                    (task,) = self._bar.task_ids
                    self._bar.update(task, completed=float(values["fraction"]), description=str(values["text"]))
                elif values["text"] != self._doing:
                    print(values["text"], file=sys.stderr)
                self._doing = values["text"]
            case "heard":
                _print(_heard(values))
            case "region":
                guessed = " (guessed; --source corrects it)" * bool(values["guessed"])
                words = [f"Heard: {values['words'] or '(no words)'}"] if "words" in values else []
                _print([f"Source: {values['source']}{guessed}", *words])
            case "engine":
                _print([f"Engine: {values['engine']}" + (f", since {values['reason']}" if "reason" in values else "")])
            case "take" if values["stage"] == "song":
                titles = {"audio": f"Song {values['take']}", "vocal": "Vocal", "accompaniment": "Accompaniment"}
                _print([f"{title}: {values[name]}" for name, title in titles.items() if name in values])
            case "take" if values["stage"] == "audio":
                _print(_edit(values))
            case "take" if values["stage"] == "export":
                _print(_formats(values))
            case "notice":
                _print([str(values["text"])])
            case "take" if "picture" in values or "audio" in values:  # not the notes that come ahead of their words
                _print(_take(values))
            case "done" if "seed" in values:
                choices = (f"{name}: {values[name]}" for name in _CHOICES if name in values)
                _print(["", ", ".join(choices)])
            case "done" if "vocal" in values:
                _print([f"Vocal: {values['vocal']}", f"Accompaniment: {values['accompaniment']}"])
            case "error":
                print(f"songbridge: {values['text']}", file=sys.stderr)


def _progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
    bar.add_task("", total=1)
    return bar


def _print(rows: list[str]) -> None:
    """Track names and lyrics are the user's text, so their control characters are not passed to the terminal."""
    print("".join(c if c.isprintable() or c == "\n" else " " for c in "\n".join(rows)), flush=True)


def _take(values: Mapping[str, Value]) -> list[str]:
    """What this stage adds."""
    if "audio" not in values:
        lines = Path(str(values["text"])).read_text(encoding="utf-8").splitlines() if "text" in values else []
        rows = [*(f"  {line}" for line in lines), f"Picture: {values['picture']}", *_formats(values)]
        return ["", f"Take {values['take']}: {values['midi']}", *rows]
    title = "Voice" if "midi" in values else f"Take {values['take']}"
    return [f"{title}: {values['audio']}", *([f"Preview: {values['preview']}"] if "preview" in values else [])]


def _formats(values: Mapping[str, Value]) -> list[str]:
    return [f"{name}: {values[name]}" for name in FORMATS if name in values]


def _edit(values: Mapping[str, Value]) -> list[str]:
    lines = Path(str(values["text"])).read_text(encoding="utf-8").splitlines() if "text" in values else []
    place = f" (the region alone, which starts at {values['start']} s)" if "start" in values else ""
    notes = [f"Notes: {values['midi']}"] if "midi" in values else []
    return [f"Take {values['take']}: {values['audio']}{place}", *(f"  {line}" for line in lines), *notes]


def _heard(values: Mapping[str, Value]) -> list[str]:
    names = {
        "tracks": "Tracks",
        "left_out": "Left out",
        "sections": f"Sections, from the {values.get('sections_from')}",
        "tempo": "Tempo",
        "swing": "Swing",
        "key": "Key",
    }
    rows = [f"{title}: {values[name]}" for name, title in names.items() if name in values]
    first = int(str(values["bars"]).partition("-")[0])
    chords, numerals = (str(values[name]).split(" | ") for name in ("chords", "numerals"))
    starts = range(0, len(chords), _BARS_A_ROW)
    charts = [" | ".join(chords[start : start + _BARS_A_ROW]) for start in starts]
    width = max(map(len, charts))
    for start, chart in zip(starts, charts, strict=True):
        rows.append(f"{first + start:4}  {chart:{width}}    {' | '.join(numerals[start : start + _BARS_A_ROW])}")
    return rows

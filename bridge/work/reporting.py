"""What a running job tells its caller: how far it is, and what it heard."""

from collections.abc import Callable, Sequence

from bridge.protocol import Message, Value
from bridge.requests.notes import ChordsRequest
from bridge.requests.options import is_audio
from bridge.settings import Settings
from bridge.work.inputs import read_score, read_selection
from models.hearing import Heard, hear
from models.lyrics.sheet import Stanza

_BARS_A_MESSAGE = 32  # keeps a chart inside the smallest datagram that systems allow
_MOST_NOTICES = 20


class Cancelled(Exception):
    """The caller no longer wants the job."""


class Reporter:
    def __init__(self, send: Callable[[Message], None], cancelled: Callable[[], bool]) -> None:
        self.send, self._cancelled = send, cancelled
        self._last: Message | None = None

    def check(self) -> None:
        if self._cancelled():
            raise Cancelled

    def progress(self, fraction: float, text: str) -> None:
        """Long work calls this often, since it is also where a cancelled job stops."""
        self.check()
        message = Message("progress", {"fraction": round(float(fraction), 2), "text": text})
        if message != self._last:
            self._last = message
            self.send(message)

    def notify(self, notices: Sequence[str]) -> None:
        more = [f"There are {len(notices) - _MOST_NOTICES} more like these."] * (len(notices) > _MOST_NOTICES)
        for text in [*notices[:_MOST_NOTICES], *more]:
            self.send(Message("notice", {"text": text}))

    def part(self, start: float, share: float, text: str) -> Callable[[float], None]:
        """A way to report on a share of the job, as a fraction of that share."""
        return lambda fraction: self.progress(start + share * fraction, text)


def show_chords(request: ChordsRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    hear_and_report(request, reporter)
    return {}


def hear_and_report(request: ChordsRequest, reporter: Reporter, stanzas: Sequence[Stanza] = ()) -> Heard:
    score, selection = read_score(request), read_selection(request)
    asked = request.bars or (selection.bars(score) if selection else None)
    heard = hear(score, asked, request.tracks, request.key, request.chords, stanzas, request.sections)
    report_heard(heard, reporter, with_pulse=is_audio(request.file))
    return heard


def report_heard(heard: Heard, reporter: Reporter, with_pulse: bool = False) -> None:
    accompaniment = heard.accompaniment
    for first in range(0, len(heard.bars), _BARS_A_MESSAGE):
        bars = heard.bars[first : first + _BARS_A_MESSAGE]
        values: dict[str, Value] = {
            "bars": f"{bars[0].number}-{bars[-1].number}",
            "key": accompaniment.key_names(bars),
            "chords": accompaniment.chart(bars),
            "numerals": accompaniment.chart(bars, numerals=True),
        }
        if first == 0:
            values["tempo"] = _pulse(heard) if with_pulse else ""
            values["swing"] = str(accompaniment.swing or "")
            values["sections"] = str(heard.form)[:1500]
            values["sections_from"] = heard.form.source if values["sections"] else ""
            values["tracks"] = ", ".join(heard.tracks)[:1500]
            values["left_out"] = ", ".join(heard.left_out)[:1500]
        reporter.send(Message("heard", {name: value for name, value in values.items() if value}))
    reporter.notify(heard.form.notices)


def _pulse(heard: Heard) -> str:
    """What was heard in a recording, so that the user can find the bars in it."""
    timeline, first, last = heard.accompaniment.timeline, heard.bars[0], heard.bars[-1]
    bpm = 60 * (last.end - first.start) / (timeline.seconds(last.end) - timeline.seconds(first.start))
    meter = f"{first.meter.numerator}/{first.meter.denominator}"
    return f"{bpm:.1f} BPM in {meter}, with bar {first.number} at {timeline.seconds(first.start):.2f} s"

"""The music that takes are made for: its key and chords, or its waveform."""

import base64
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from bridge.library import StoredJob
from bridge.panel.source import Source
from bridge.panel.views.history import thread_of, title_of
from bridge.panel.views.sounds import wav_bytes
from bridge.protocol import Value
from bridge.requests.audio import LONGEST_REGION, ListenRequest
from bridge.requests.notes import ChordsRequest
from bridge.requests.options import is_audio
from bridge.settings import Settings
from bridge.work.inputs import parse_selection
from bridge.work.reporting import Reporter, hear_and_report
from bridge.work.stored import audio_named, origin_of
from models.errors import InputError
from models.recording import Recording

_PEAKS_A_SECOND = 50
_BLOCK = 2  # seconds; a block that outgrows the processor's cache is over twice as slow


def options(settings: Settings, source: Source, subject: str) -> dict[str, Any]:
    """Those that name it in a request."""
    if not source.job:
        return {"selection": source.selection} if source.selection else {subject: source.file} if source.file else {}
    request = origin_of(StoredJob.read(source.job)).request
    if "selection" in request:
        named = {"selection": request["selection"]}
    else:
        path = next((request[name] for name in ("audio", "accompaniment", "melody") if name in request), None)
        named = {subject: path} | {name: request.get(name) for name in ("notes", "tempo", "meter")}
    if subject == "accompaniment":
        named |= {name: request.get(name) for name in ("key", "chords", "sections")}
        named |= {"bars": "-".join(map(str, request.get("bars", ()))), "tracks": ",".join(request.get("tracks", ()))}
    return {name: value for name, value in named.items() if value}


def harmony(settings: Settings, source: Source, typed: Mapping[str, Value]) -> dict[str, object]:
    named = options(settings, source, "accompaniment") | {name: value for name, value in typed.items() if value}
    heard = hear_and_report(ChordsRequest.parse(named), Reporter(lambda _: None, lambda: False))
    music, first = heard.accompaniment, heard.bars[0]
    sections = {section.bars[0].number: section.name for section in heard.form.sections}
    return _named(named) | {
        "key": music.key_names(heard.bars),
        "tempo": round(60 / music.timeline.seconds_per_beat(first.start)),
        "meter": "{}/{}".format(*first.signature),
        "bars": [
            {"number": bar.number, "chords": music.chart([bar]), "section": sections.get(bar.number)}
            for bar in heard.bars
        ],
    }


def waveform(settings: Settings, source: Source, typed: Mapping[str, Value]) -> dict[str, object]:
    """Each peak is a byte, as the root of its height, so that quiet singing shows."""
    named, peaks = options(settings, source, "audio"), []
    with _recording(named) as recording:
        rate, hop = recording.rate, recording.rate // _PEAKS_A_SECOND
        for first in range(0, recording.length, step := _BLOCK * _PEAKS_A_SECOND * hop):
            peaks.append(np.abs(recording.read(first, first + step)).reshape(step // hop, -1).max(axis=1))
        heights = 255 * np.sqrt(np.concatenate(peaks)[: -(-recording.length // hop)].clip(max=1))
    region = parse_selection(named["selection"]).seconds_selected if "selection" in named else None
    if source.job and "end" in (request := StoredJob.read(source.job).request):
        region = request["start"], request["end"]
    return _named(named) | {
        "seconds": recording.length / rate,
        "pace": rate / hop,
        "peaks": base64.b64encode(heights.astype(np.uint8)).decode(),
        "region": region,
        "longest": LONGEST_REGION,
    }


def sound(settings: Settings, source: Source, typed: Mapping[str, Value]) -> bytes:
    named = options(settings, source, "audio")
    request = ListenRequest.parse(named | dict(typed))
    with _recording(named) as recording:
        first, stop = (round((second or 0) * recording.rate) for second in (request.start, request.end))
        return wav_bytes(recording.read(first, stop), recording.rate)


def _named(named: Mapping[str, Any]) -> dict[str, object]:
    return {"title": title_of(named), "thread": thread_of(named)}


def _recording(named: Mapping[str, Any]) -> AbstractContextManager[Recording]:
    if "selection" not in named and not is_audio(Path(named.get("audio", ""))):
        raise InputError("audio", "there is none to edit; select an audio clip in the DAW, or drop a recording here")
    return audio_named(named)

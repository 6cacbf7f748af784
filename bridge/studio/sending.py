"""Passing a job to the partner, and finishing it here if that cannot."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from http.client import HTTPResponse
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from bridge.protocol import Code, Message, Value
from bridge.requests.notes import Request
from bridge.requests.plain import first_unplain
from bridge.settings import Settings
from bridge.studio.errands import ERRANDS, HANDLED, Errand, Heavy
from bridge.studio.parcels import CHUNK, HEARTBEAT, MOST_LINE_BYTES, Reply
from bridge.studio.partner import Partner, Unreachable
from bridge.work.reporting import Reporter

Here = Callable[[Request, Settings, Reporter], dict[str, Value]]

_AWAY = 30  # seconds for which a partner that could not be reached is not waited for again
_SLOW = 1  # second; a quicker refusal costs nothing to hear again
_away: dict[str, tuple[float, Unreachable]] = {}  # by token, with until when


def pass_on(request: Heavy, settings: Settings, reporter: Reporter, here: Here) -> Message:
    """Returns the final reply."""
    if own := first_unplain({name: value for name, value in request.given.items() if name not in HANDLED}):
        reporter.notify([f"--{own.replace('_', '-')} names something of this machine, so the job runs here."])
        return Message("done", here(request, settings, reporter))
    partner = Partner.load(settings)
    with ExitStack() as files:
        scratch = Path(files.enter_context(TemporaryDirectory()))
        errand = ERRANDS[request.command](request, settings, reporter, scratch, files)
        try:
            reporter.progress(0, f"Sending it to {partner.name}")
            partner = _reached(partner, settings)
            errand.pack()
            return _run(errand, partner)
        except Unreachable as error:
            return _finish_here(errand, error, here)


def _reached(partner: Partner, settings: Settings) -> Partner:
    began, known = time.monotonic(), partner.model_copy(deep=True)
    if partner.token in _away and began < _away[partner.token][0]:
        raise _away[partner.token][1]
    try:
        partner = partner.reached()
    except Unreachable as error:
        if time.monotonic() - began > _SLOW:
            _away[partner.token] = time.monotonic() + _AWAY, error
        raise
    if partner != known and Partner.load(settings) == known:
        partner.save(settings)
    return partner


def _run(errand: Errand, partner: Partner) -> Message:
    reporter = errand.reporter

    def chunks() -> Iterator[bytes]:
        for chunk in errand.order.chunks(errand.paths):
            reporter.check()
            yield chunk

    with partner.asking("POST", "/jobs", chunks()) as response:
        while True:
            reply, files = _next_reply(response, partner, errand)
            match reply.kind, reply.values:
                case "progress", values:
                    reporter.progress(float(values["fraction"]), f"{values['text']}, on {partner.name}")
                case "take", values:
                    errand.take(values, files)
                case "done", values:
                    return Message("done", errand.finish(values, files) | {"machine": partner.name})
                case "error", values if values["code"] in (Code.FAILED, Code.BUSY):
                    raise Unreachable(f"{partner.name} gave up ({str(values['text']).partition(';')[0]})")
                case "error", values:
                    return Message("error", values | {"text": f"On {partner.name}: {values['text']}"})
                case "heard" | "region" | "engine" | "notice" as kind, values:
                    errand.choices |= {name: values[name] for name in ("source", "engine") if name in values}
                    reporter.send(Message(kind, values))


def _next_reply(response: HTTPResponse, partner: Partner, errand: Errand) -> tuple[Reply, dict[str, Path]]:
    def read(how: Callable[[int], bytes], most: int) -> bytes:
        errand.reporter.check()
        with partner.holding():
            if not (data := how(most)):
                raise ConnectionError
        return data

    while (line := read(response.readline, MOST_LINE_BYTES)) == HEARTBEAT:
        pass
    try:
        reply = Reply.model_validate_json(line)
    except ValidationError:
        raise Unreachable(f"{partner.name} went away") from None
    files = {part.role: part.place_in(errand.scratch, number) for number, part in enumerate(reply.parts)}
    for part in reply.parts:
        with files[part.role].open("wb") as file:
            while left := part.size - file.tell():
                file.write(read(response.read, min(left, CHUNK)))
    return reply, files


def _finish_here(errand: Errand, cause: Unreachable, here: Here) -> Message:
    """The takes that have arrived are kept, and the others are numbered on from them."""
    request, made, reporter = errand.request, errand.made, copy(errand.reporter)
    if made and made == getattr(request, "takes", 0):
        return Message("done", errand.finish({"takes": made, **errand.choices}, {}))
    reporter.notify([f"{cause}, so {'the rest of the job' if made else 'the job'} runs here."])
    given = {**request.given, "download": None}  # that was agreed to for the other machine
    if made:
        given |= {"takes": getattr(request, "takes", 1) - made, "seed": int(errand.choices["seed"]) ^ made}

    def send(message: Message) -> None:
        number = {"take": int(message.values["take"]) + made} if "take" in message.values else {}
        errand.reporter.send(replace(message, values=message.values | number))

    reporter.send = send
    done = here(type(request).parse(given), errand.settings, reporter)
    return Message("done", done | ({"takes": int(done["takes"]) + made} if made else {}))

"""Carries out one request, in the daemon's worker or in a command that has no daemon."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from bridge.protocol import CANCELLED, Code, Message, Value
from bridge.requests.audio import ComposeRequest, EditRequest, ListenRequest, SeparateRequest
from bridge.requests.notes import ChordsRequest, ExportRequest, GuideRequest, PlaceRequest, Request, SingRequest
from bridge.settings import Settings
from bridge.work.reporting import Cancelled, Reporter, hear_and_report
from models.errors import InputError, is_out_of_memory

log = logging.getLogger(__name__)


def run(
    request: Request, settings: Settings, send: Callable[[Message], None], cancelled: Callable[[], bool] = lambda: False
) -> Message:
    """Sends replies as the work goes on, and returns the final one. It does not raise."""
    reporter = Reporter(send, cancelled)
    try:
        if isinstance(request, EditRequest | ComposeRequest | SeparateRequest) and settings.partner.exists():
            from bridge.studio.sending import pass_on

            return pass_on(request, settings, reporter, _run_here)
        return Message("done", _run_here(request, settings, reporter))
    except InputError as error:
        return Message.refusal(error)
    except Cancelled:
        return CANCELLED
    except OSError as error:
        return Message.unwritten(error)
    except Exception as error:
        if not is_out_of_memory(error):
            log.exception("The job failed")
            return Message.crash(error)
    from models.warm import warm_models

    warm_models(settings.device).release()  # only now, as the error held on to the job's tensors
    remedy = "close other programs that use it, ask for less audio, or give --engine stems"
    return Message.error(Code.OUT_OF_MEMORY, f"The GPU ran out of memory; {remedy}.")


def _run_here(request: Request, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    """Each job imports what it needs, so that showing chords and singing do not wait for torch."""
    if isinstance(request, GuideRequest):
        return _write_takes(request, settings, reporter)
    if isinstance(request, ExportRequest):
        from bridge.work.exports import export_melody

        return export_melody(request, settings, reporter)
    if isinstance(request, SingRequest):
        from bridge.work.takes import sing_takes

        return sing_takes(request, settings, reporter)
    if isinstance(request, SeparateRequest):
        from bridge.work.stems import separate_stems

        return separate_stems(request, settings, reporter)
    if isinstance(request, EditRequest):
        from bridge.work.edits import edit_takes

        return edit_takes(request, settings, reporter)
    if isinstance(request, ListenRequest):
        from bridge.work.edits import listen

        return listen(request, settings, reporter)
    if isinstance(request, PlaceRequest):
        from bridge.work.placing import place_take

        return place_take(request, settings, reporter)
    if isinstance(request, ComposeRequest):
        from bridge.work.compositions import compose_takes

        return compose_takes(request, settings, reporter)
    assert isinstance(request, ChordsRequest)
    hear_and_report(request, reporter)
    return {}


def _write_takes(request: GuideRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    from bridge.work import drafts, reworks
    from bridge.work.writing import WritingJob

    jobs: dict[str, Callable[[Any, WritingJob], None]] = {
        "draft": drafts.draft,
        "words": drafts.words,
        "redo": reworks.redo,
        "continue": reworks.go_on,
        "vary": reworks.vary,
        "harmony": reworks.harmony,
    }
    with ExitStack() as cleanup:
        jobs[request.command](request, job := WritingJob(request, settings, reporter, cleanup))
    return job.summary()

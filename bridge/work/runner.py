"""Carries out one request, in the daemon's worker or in a command that has no daemon."""

import logging
from collections.abc import Callable
from pkgutil import resolve_name

from bridge.protocol import CANCELLED, Code, Message, Value
from bridge.requests.audio import ComposeRequest, EditRequest, SeparateRequest
from bridge.requests.notes import Request
from bridge.settings import Settings
from bridge.work.checks import check_inputs
from bridge.work.reporting import Cancelled, Reporter
from models.errors import InputError, is_out_of_memory

log = logging.getLogger(__name__)

# Each is imported when it is asked for, so that showing chords and singing do not wait for torch.
_JOBS = {
    "chords": "reporting:show_chords",
    "draft": "drafts:draft",
    "words": "drafts:words",
    "sing": "takes:sing_takes",
    "redo": "reworks:redo",
    "continue": "reworks:go_on",
    "vary": "reworks:vary",
    "harmony": "reworks:harmony",
    "export": "exports:export_melody",
    "separate": "stems:separate_stems",
    "listen": "edits:listen",
    "edit": "edits:edit_takes",
    "compose": "compositions:compose_takes",
    "place": "placing:place_take",
}


def run(
    request: Request, settings: Settings, send: Callable[[Message], None], cancelled: Callable[[], bool] = lambda: False
) -> Message:
    """Sends replies as the work goes on, and returns the final one. It does not raise."""
    reporter = Reporter(send, cancelled)
    try:
        check_inputs(request)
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
    summary: dict[str, Value] = resolve_name(f"bridge.work.{_JOBS[request.command]}")(request, settings, reporter)
    return summary

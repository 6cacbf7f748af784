"""Every request type, by its command."""

from bridge.audio_requests import ComposeRequest, EditRequest, SeparateRequest
from bridge.requests import (
    ChordsRequest,
    ContinueRequest,
    DraftRequest,
    ExportRequest,
    HarmonyRequest,
    RedoRequest,
    Request,
    SingRequest,
    VaryRequest,
    WordsRequest,
)

REQUESTS: dict[str, type[Request]] = {
    kind.command: kind
    for kind in (
        DraftRequest, WordsRequest, SingRequest, RedoRequest, ContinueRequest, VaryRequest, HarmonyRequest,
        ExportRequest, ChordsRequest, EditRequest, SeparateRequest, ComposeRequest,
    )
}  # fmt: skip

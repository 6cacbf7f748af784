"""Every request type, by its command."""

from bridge.requests.audio import ComposeRequest, EditRequest, ListenRequest, SeparateRequest
from bridge.requests.notes import (
    ChordsRequest,
    ContinueRequest,
    DraftRequest,
    ExportRequest,
    HarmonyRequest,
    PlaceRequest,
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
        ExportRequest, ChordsRequest, EditRequest, ListenRequest, SeparateRequest, ComposeRequest, PlaceRequest,
    )
}  # fmt: skip

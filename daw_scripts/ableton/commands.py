"""Live has no text box, so a command is typed as a clip's name: `sb draft leaving town; takes=2`."""

from __future__ import annotations

import re
from typing import Any

from .home import Problem
from .target import REWORKS, exists

ACTIONS = ("draft", "words", "sing", "again", "cancel", "edit", *REWORKS)
_COMMAND = re.compile(rf"\s*sb\s+({'|'.join(ACTIONS)}|panel|selftest|map)\b:?(.*)", re.IGNORECASE)
_TEXT_OPTION = {
    "draft": "theme",
    "words": "theme",
    "sing": "lyrics_text",
    "edit": "lyrics_text",
    "redo": "change",
    "continue": "theme",
    "vary": "amount",
    "harmony": "side",
    "export": "formats",
}
_CONTROL = re.compile(rf"({'|'.join(ACTIONS)})\s+(cc|note)\s*(\d+)")


class NameWatcher:
    def __init__(self) -> None:
        self._clip: Any = None
        self._name = ""

    def command(self, clip: Any) -> tuple[str, str] | None:
        """The action and its text, if the clip has just been renamed to one. It gets its own name back."""
        if not exists(clip):
            self._clip = None
            return None
        renamed = exists(self._clip) and clip == self._clip and clip.name != self._name
        match = _COMMAND.match(clip.name) if renamed else None
        if match:
            clip.name = self._name
        self._clip, self._name = clip, clip.name
        return (match.group(1).lower(), match.group(2).strip()) if match else None


def options_in(action: str, text: str) -> dict[str, str]:
    """Plain text is the action's main option, such as the theme. All else passes through by name."""
    options = {}
    for index, entry in enumerate(text.split(";")):
        name, equals, value = entry.partition("=")
        if not equals:
            name, value = (_TEXT_OPTION.get(action, entry), entry) if index == 0 else (entry, "1")
        name = name.strip().lstrip("-").replace("-", "_")
        if name and value.strip():
            options[name] = re.sub(r"\s*/\s*", "\n", value.strip()) if name == "lyrics_text" else value.strip()
    return options


def control_in(text: str) -> tuple[str, str]:
    """An action, and the control that should trigger it."""
    match = _CONTROL.fullmatch(text.lower())
    if not match or int(match.group(3)) > 127:
        raise Problem(f"Write it like `sb map draft cc 20` or `sb map again note 36`, for {', '.join(ACTIONS)}.")
    return match.group(1), f"{match.group(2)} {int(match.group(3))}"

"""The options of live play."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from bridge.live.controls import Control, parse_controls
from bridge.requests.notes import VoiceRange
from bridge.requests.options import FullPath, option, parse_live_meter
from models.music.timeline import Meter


class LiveOptions(VoiceRange):
    command = "live"

    input: str | None = option(None, "PORT", "a port to listen on, by a part of its name (default: a virtual one)")
    output: str | None = option(None, "PORT", "a port to play on (default: a virtual one)")
    system: Literal["auto", "alsa", "jack"] = option("auto", "NAME", "alsa or jack, on Linux")
    off: bool = option(False, "", "close the ports until this command is run again")
    controls: Annotated[dict[Control, str], BeforeValidator(parse_controls)] = option(
        "", "MAP", "what triggers new, vary, previous, next and keep (new=cc 20, keep=note 36)", validate_default=True
    )
    meter: Annotated[Meter, BeforeValidator(parse_live_meter)] = option(
        "4/4", "METER", "the song's meter, which MIDI clock does not carry", validate_default=True
    )
    entry: Literal["bar", "loop"] = option("bar", "WHEN", "whether a new line enters at the next bar or loop")
    theme: str | None = option(None, "TEXT", "what the words of a kept take are about", max_length=300)
    voice: str | None = option(None, "NAME", "the voice that sings a kept take", max_length=1000)
    out: FullPath | None = option(None, "DIR", "a folder to copy kept takes into")
    action: Literal["new", "vary", "previous", "next", "keep"] | None = option(
        None, "NAME", "new, vary, previous, next or keep, as if its control were pressed"
    )

"""Reading the values of options as people type them, with errors that say what is allowed."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, ValidationError

from models.errors import InputError
from models.form.roles import read_name
from models.music.inline import parse_meters
from models.music.notes import parse_pitch
from models.music.timeline import Meter

_PATHS = ("accompaniment", "melody", "audio", "vocal", "lyrics", "melody_model", "soundfont", "out", "reference")
_DASH = r"(?:[-–—:]|\.\.|to)"
_SINGABLE = range(36, 97)  # C2 to C7
VOICE_TYPES = {
    "soprano": "C4-A5", "mezzo": "A3-F5", "alto": "G3-D5", "tenor": "C3-A4", "baritone": "A2-F4", "bass": "E2-D4",
}  # fmt: skip
FORMATS = {
    "musicxml": ".musicxml",
    "ustx": ".ustx",
    "lrc": ".lrc",
    "synthv": ".synthv.mid",
    "vocaloid": ".vocaloid.mid",
}
_MOST_LINES = 10_000
_LONGEST_VALUE, _LONGEST_FILE_NAME = 10_000, 255  # characters
AMOUNTS = {"low": 0.15, "medium": 0.5, "high": 0.85}


def parse_bars(value: object) -> tuple[int, int]:
    text = f"{value:g}" if isinstance(value, float) else str(value).strip()
    match = re.fullmatch(rf"(\d{{1,5}})(?:\s*{_DASH}\s*(\d{{1,5}}))?", text)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise ValueError(f"{text!r:.80} is not a span of bars; count from 1 and give the first and last, like 9-16")
    return int(match[1]), int(match[2] or match[1])


def parse_voice_range(value: object) -> tuple[int, int]:
    text = str(value).strip()
    ends = re.split(_DASH, VOICE_TYPES.get(re.sub("(?<=mezzo)[- ]?soprano|^contr", "", text.lower()), text))
    if len(ends) != 2:
        remedy = f"give the lowest and highest notes, like A3-E5, or one of {', '.join(VOICE_TYPES)}"
        raise ValueError(f"{value!r:.80} is not a range; {remedy}")
    lowest, highest = (parse_pitch(end.strip()) for end in ends)
    if lowest not in _SINGABLE or highest not in _SINGABLE or highest - lowest < 5:
        raise ValueError(f"{value!r:.80} must rise by at least a fourth, within C2-C7, like A3-E5")
    return lowest, highest


def parse_lines(value: object) -> list[int]:
    try:
        spans = list(map(parse_bars, [value] if isinstance(value, float) else parse_names(value)))
    except ValueError:
        raise ValueError(f"{value!r:.80} does not number lines; count from 1, like 2 or 1,3-4") from None
    if sum(last - first + 1 for first, last in spans) > _MOST_LINES:
        raise ValueError(f"a melody has at most {_MOST_LINES:,} lines")
    return sorted({line for first, last in spans for line in range(first, last + 1)})


def parse_formats(value: object) -> list[str]:
    names = str(value).lower().replace(",", " ").split()
    if unknown := [name for name in names if name not in (*FORMATS, "all")]:
        raise ValueError(f"{unknown[0]!r} is not a format; choose from {', '.join(FORMATS)} and all")
    return [name for name in FORMATS if name in names or "all" in names]


def _amount(value: object) -> float:
    text = f"{value:f}" if isinstance(value, float) else str(value).strip().lower()
    number = re.fullmatch(r"(\d{1,3}(?:[.,]\d*)?|\.\d+) ?(%?)", text)
    amount = float(number[1].replace(",", ".")) / (100 if number[2] else 1) if number else AMOUNTS.get(text)
    if amount is None or amount > 1:
        raise ValueError(f"{value!r:.80} is not an amount; give low, medium or high, 0 to 1, or a percentage like 30%")
    return amount


def parse_rhyme(value: str) -> str:
    if not re.fullmatch("[A-Za-z]{1,16}", value):
        raise ValueError(f"{value!r:.80} is not a rhyme scheme; write it like AABB, ABAB or XAXA, or X for none")
    return "X" if value.lower() == "none" else value.upper()


def parse_live_meter(value: object) -> Meter:
    meter, *changes = parse_meters(str(value))
    if changes or not 1 <= meter.bar_length <= 16:
        raise ValueError("give one meter, with bars of 1 to 16 quarter notes")
    return meter


def _seconds(value: object) -> float:
    text = f"{value:f}" if isinstance(value, float) else str(value).strip()
    match = re.fullmatch(r"(?:(?:(\d{1,2}):)?(\d{1,3}):)?(\d{1,6}(?:[.,]\d*)?|\.\d+) ?s?", text)
    if not match:
        raise ValueError(f"{text!r:.80} is not a time; give seconds from the start, like 72.5 or 1:12.5")
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3].replace(",", "."))


def parse_separator(value: str) -> str:
    return "demucs" if value.lower() == "demucs" else str(_absolute(Path(value)))


def is_audio(path: Path | None) -> bool:
    """By its name. Kinds that cannot be read are among these, so that the error says to convert them."""
    kinds = "wav wave bwf rf64 w64 aif aiff aifc flac mp3 ogg oga opus caf m4a aac wma"
    return path is not None and path.suffix[1:].lower() in kinds.split()


def with_full_paths(options: Mapping[str, str]) -> dict[str, str]:
    """For the command line. Models and voices may also be named as on the Hugging Face hub."""

    def full(option: str, value: str) -> str:
        exists = os.path.exists(value)  # noqa: PTH110 (Path raises for a long name)
        if option in ("voice", "reference") and not exists and (choices := _choices(value)) != [("", value)]:
            return ", ".join(f"{section}: " * bool(section) + full(option, own) for section, own in choices)
        is_path = {
            "voice": exists and value not in ("high", "low"),
            "separator": value.lower() != "demucs",
            "lyrics_model": exists,
            "checkpoint": exists,
        }.get(option, option in _PATHS)
        return str(Path(value).absolute()) if value and is_path else value

    return {name: full(name, value) for name, value in options.items()}


def _choices(text: str) -> list[tuple[str, str]]:
    """From "low, chorus: high". Only a section's name starts a choice, so a path may hold commas and colons."""
    choices: list[tuple[str, str]] = []
    for piece in text.split(","):
        name, colon, value = piece.partition(":")
        if colon and len(name.strip()) > 1 and read_name(name):
            choices.append((name.strip(), value.strip()))
        elif choices:
            choices[-1] = choices[-1][0], f"{choices[-1][1]},{piece}"
        else:
            choices.append(("", piece))
    return choices


def parse_by_section(value: object) -> dict[str, str]:
    """The choice for any other section is under ""."""
    choices = [(name.lower(), own.strip()) for name, own in _choices(str(value))]
    if len(dict(choices)) < len(choices) or not all(own for _, own in choices):
        raise ValueError("give one choice for the song, then one for each section that differs (low, chorus: high)")
    return dict(choices)


def _absolute(path: Path) -> Path:
    if not path.is_absolute():
        raise ValueError(f"{str(path)[:80]!r} is not a full path; the daemon does not know the caller's folder")
    if max(map(len, path.parts)) > _LONGEST_FILE_NAME:
        raise ValueError(f"a name in it has over {_LONGEST_FILE_NAME} characters; check the path")
    return path


def parse_names(value: object) -> list[str]:
    text = f"{value:g}" if isinstance(value, float) else str(value)
    return [name.strip() for name in text.split(",") if name.strip()]


def option(default: Any, placeholder: str | None, description: str, **rules: Any) -> Any:
    """`placeholder` stands for the value in the command line's help. An option with none is for scripts."""
    return Field(default, title=placeholder, description=description, **rules)


FullPath = Annotated[Path, AfterValidator(_absolute)]
Seconds = Annotated[float, BeforeValidator(_seconds)]
PitchRange = Annotated[tuple[int, int], BeforeValidator(parse_voice_range)]
Bars = Annotated[tuple[int, int], BeforeValidator(parse_bars)]
Amount = Annotated[float, BeforeValidator(_amount)]
Names = Annotated[list[str], BeforeValidator(parse_names)]
BySection = Annotated[dict[str, str], BeforeValidator(parse_by_section)]
Formats = Annotated[list[str], BeforeValidator(parse_formats)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)
    command: ClassVar[str]
    _given: dict[str, object] = PrivateAttr({})

    @property
    def given(self) -> Mapping[str, object]:
        """The options that were set, as they came, for passing on."""
        return self._given

    @classmethod
    def parse(cls, options: Mapping[str, object]) -> Self:
        """Raises InputError. An empty value, as a dialog's empty box gives, leaves its option unset."""
        given = {name.replace("-", "_"): value for name, value in options.items() if value not in ("", None)}
        for name, value in given.items():
            cls._check(name, value)
        try:
            parsed = cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
        else:
            parsed._given = given
            return parsed
        name = str(fault["loc"][0])
        if fault["type"] == "value_error":
            hint = "; send the words themselves as lyrics_text" if name == "lyrics" else ""
            raise InputError(name, f"{fault['ctx']['error']}{hint}")
        raise InputError(name, f"{fault['msg'].lower()}; this option is {cls.model_fields[name].description}")

    @classmethod
    def _check(cls, name: str, value: object) -> None:
        """Before any parser reads the value, since the daemon answers nothing else meanwhile."""
        if name not in cls.model_fields:
            near = difflib.get_close_matches(name[:80], cls.model_fields, n=1)
            remedy = f"did you mean {near[0]}?" if near else f"it takes {', '.join(cls.model_fields)}"
            raise InputError(name[:80], f"{cls.command} has no such option; {remedy}")
        own = (rule.max_length for rule in cls.model_fields[name].metadata if hasattr(rule, "max_length"))
        if isinstance(value, str) and len(value) > (longest := next(own, _LONGEST_VALUE)):
            raise InputError(name, f"it may have at most {longest:,} characters; shorten it")

    def _at_most_one(self, *names: str) -> None:
        given = [name for name in names if getattr(self, name, None)]
        if len(given) > 1:
            raise InputError(given[1], f"it cannot go with {given[0]}; give one of them")

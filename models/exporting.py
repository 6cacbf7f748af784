"""Entry point: a take in the formats of other programs."""

from models.formats.lrc import lrc
from models.formats.musicxml import lead_sheet
from models.formats.synthesizers import synthv_midi, ustx, vocaloid_midi
from models.hearing import Heard
from models.songs.take import Take


def exported(name: str, take: Take, heard: Heard | None, title: str) -> bytes:
    """A lead sheet has chords if any were `heard`."""
    if name == "musicxml":
        return lead_sheet(take, heard, title)
    if name == "ustx":
        return ustx(take, title)
    return {"lrc": lrc, "synthv": synthv_midi, "vocaloid": vocaloid_midi}[name](take)

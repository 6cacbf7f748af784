"""The jobs that make new takes from a melody that exists."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bridge.daws.clips import HARMONY_TRACKS
from bridge.requests.notes import (
    BackedMelody,
    ContinueRequest,
    HarmonyRequest,
    RedoRequest,
    Reworking,
    SomeLines,
    VaryRequest,
)
from bridge.work.inputs import read_lyrics, read_selection
from bridge.work.melodies import Given, read_given
from bridge.work.reporting import report_heard
from bridge.work.writing import WritingJob, writing_job
from models import reworking
from models.errors import InputError
from models.hearing import Heard
from models.melody.passage import PICKUP
from models.music.grid import TICKS
from models.singer.performance import Delivery
from models.singing import sing
from models.songs.backing import bars_to_continue
from models.songs.choosing import Choice
from models.songs.filling import Filler
from models.songs.take import Take


@writing_job
def redo(request: RedoRequest, job: WritingJob) -> None:
    typed, given = read_lyrics(request, job.reporter.notify), read_given(request)
    choice = _choice(request, given)
    if not (choice.bars or choice.lines or choice.part or choice.locks or request.selection or request.change):
        raise InputError("bars", "say what to redo, with --bars, --lines or --part, or what to keep, with --lock")
    take, heard = _opened(request, job, given, choice.bars)
    filler = _filler(request, job, heard, take)
    change = request.change or ("both" if take.lines or typed or request.theme or request.title else "notes")
    gaps = choice.gaps(take, may_be_empty=change != "words")
    if change == "words":
        takes = reworking.with_new_words(filler, take, gaps, typed)
    else:
        takes = reworking.with_new_notes(filler, take, gaps, change == "notes", typed)
    job.to_word = [gap.ticks for gap in gaps]
    needs_words = change != "notes" and not typed
    job.run(takes, take.melody.pitches.tolist(), needs_words, has_new_notes=change != "words")


@writing_job
def vary(request: VaryRequest, job: WritingJob) -> None:
    given = read_given(request)
    take, heard = _opened(request, job, given)
    takes = reworking.variations(_filler(request, job, heard, take), take, _choice(request, given), request.amount)
    job.run(takes, take.melody.pitches.tolist(), needs_words=False)


@writing_job
def go_on(request: ContinueRequest, job: WritingJob) -> None:
    typed, given = read_lyrics(request, job.reporter.notify), read_given(request)
    usual, selection = bars_to_continue(given.melody, given.played), read_selection(request)
    selected = selection.bars_until(given.melody.take.timeline, selection.end) if selection else (0, 0)
    bars = request.bars or ((usual[0], selected[1]) if selected[1] > usual[0] else usual)
    if bars[0] > bars[1]:
        raise InputError("accompaniment", "it ends with the melody, so there is nothing to continue over; lengthen it")
    take, heard = _opened(request, job, given, bars)
    takes = reworking.continuations(_filler(request, job, heard, take), take, bars, typed)
    wants_words = bool(take.lines or request.theme or request.title)
    job.run(takes, take.melody.pitches.tolist(), needs_words=wants_words and not (typed or request.no_lyrics))


@writing_job
def harmony(request: HarmonyRequest, job: WritingJob) -> None:
    given = read_given(request)
    lead, heard = _opened(request, job, given)
    rows, above = _choice(request, given).rows(lead), request.side == "above"
    pitches = [lead.notes[row].pitch + (4 if above else -4) for row in rows]
    job.tracks = HARMONY_TRACKS
    if job.previews:
        job.beside = [Path(job.cleanup.enter_context(TemporaryDirectory())) / "lead.wav"]
        delivery = Delivery(job.voice_for(lead.melody.pitches.tolist()), request.sample_rate, request.expression, 0)
        progress = job.reporter.part(0, 0, "Singing the lead")
        sing(lead.setting(), lead.timeline, delivery, job.memory, job.beside[0], progress)
    takes = reworking.harmonies(lead, heard.accompaniment, rows, above, job.chance(0, "notes"))
    job.run(takes, pitches, needs_words=False)


def _choice(request: SomeLines, given: Given) -> Choice:
    """In a DAW it is the selected bars, or the lines of the selected clips."""
    bars, lines, take, selection = request.bars, request.lines, given.melody.take, read_selection(request)
    if selection and not (bars or lines or request.part):
        starts = (take.notes[line.start].start + 1e-3 for line in take.melody.lines)
        inside = [number for number, start in enumerate(starts, 1) if selection.start <= start < selection.end]
        if selection.is_of_whole_clips and inside:
            lines = inside
        else:
            bars = selection.bars_until(take.timeline, selection.end)
    return Choice(bars, lines, request.part, getattr(request, "lock", ()))


def _opened(
    request: BackedMelody, job: WritingJob, given: Given, bars: tuple[int, int] | None = None
) -> tuple[Take, Heard]:
    job.reporter.notify(given.melody.notices)
    heard = job.heard = given.heard(request, bars)
    report_heard(heard, job.reporter)
    take, job.subject = given.melody.take, given.melody.subject
    first = min(take.notes[0].start + PICKUP / TICKS, heard.bars[0].start)
    job.check_length(take.timeline, last := max(take.notes[-1].end, heard.bars[-1].end))
    job.expect_notes(take.timeline, first, last, PICKUP / TICKS)
    grid = max(take.grid, heard.accompaniment.grid, key=len)
    return replace(take, grid=grid, sections=heard.form.sections), heard


def _filler(request: Reworking, job: WritingJob, heard: Heard, take: Take) -> Filler:
    return job.filler(request, heard, request.range or reworking.voice_of(take))

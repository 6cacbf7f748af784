"""The jobs that draft a melody for an accompaniment, and words for a melody."""

from itertools import repeat

from bridge.requests.notes import DraftRequest, WordsRequest
from bridge.work.inputs import read_score, read_stanzas_of
from bridge.work.melodies import melody_in
from bridge.work.reporting import hear_and_report
from bridge.work.writing import WritingJob, writing_job
from models.drafting import draft_takes
from models.melody.passage import PICKUP
from models.music.grid import TICKS
from models.songs.backing import Corrections, hear_backing
from models.songs.choosing import Choice
from models.songs.redoing import without_words


@writing_job
def draft(request: DraftRequest, job: WritingJob) -> None:
    stanzas = read_stanzas_of(request, job.reporter.notify)
    heard = job.heard = hear_and_report(request, job.reporter, stanzas)
    timeline = heard.accompaniment.timeline
    job.check_length(timeline, heard.bars[-1].end)
    job.expect_notes(timeline, heard.bars[0].start, heard.bars[-1].end, PICKUP / TICKS)
    takes = draft_takes(job.filler(request, heard, request.range), heard, heard.form.sections)
    job.run(takes, range(request.range[0], request.range[1] + 1), needs_words=not (stanzas or request.no_lyrics))


@writing_job
def words(request: WordsRequest, job: WritingJob) -> None:
    melody = melody_in(request, read_score(request), with_words=bool(request.lock))
    take = melody.take
    if (melody.memo and melody.memo.chords) or "musicxml" in request.formats:
        job.heard = hear_backing(melody, None, None, Corrections())
        job.reporter.notify(job.heard.form.notices)
    if request.lock:
        job.subject = melody.subject
        take = without_words(take, Choice(locks=request.lock).rows(take))
    job.check_length(take.timeline, take.notes[-1].end)
    job.expect_notes(take.timeline, take.notes[0].start, take.notes[-1].end)
    job.run(repeat(take), [note.pitch for note in take.notes], needs_words=True, has_new_notes=False)

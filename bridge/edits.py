"""The job that edits a region of a recording."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from bridge.audio_requests import LONGEST_REGION, SHORTEST_REGION, EditRequest
from bridge.daws.edits import edit_clips
from bridge.engines import choose_engine, ready_painter, ready_songeditor
from bridge.inputs import read_lyrics, read_pulse, read_selection, score_beside, score_in
from bridge.library import JobFolder
from bridge.protocol import Message, Value
from bridge.reporting import Reporter
from bridge.settings import Settings
from bridge.stems import chosen_split
from bridge.takes import named_voice
from bridge.writing import LOADING, seed_of, warm_models, wish_of
from models.editing import editor
from models.editing.context import Context, Region, Source
from models.editing.engine import Candidate, Change, Task, Tools, Wishes
from models.editing.painting import jobs_for
from models.editing.writing import write_region, write_whole
from models.errors import InputError, blaming
from models.files import write_atomically
from models.lyrics.sheet import read_line
from models.lyrics.writer import LyricWriter
from models.music.midi import midi_bytes
from models.preview.soundfont import SoundFont
from models.recording import Piece, Recording, pieces_of, playing

_LISTENING = 0.3  # share of the work


def edit_takes(request: EditRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    """Returns what the final reply reports."""
    with ExitStack() as files:
        return _Job(request, settings, reporter, files).run()


class _Job:
    def __init__(self, request: EditRequest, settings: Settings, reporter: Reporter, files: ExitStack) -> None:
        self.request, self.settings, self.reporter, self.files = request, settings, reporter, files
        self.selection, self.models, self.seed = read_selection(request), warm_models(settings.device), seed_of(request)
        self.doing, self.reached = (0.0, "Listening to the region"), 0.0

    def run(self) -> dict[str, Value]:
        request, settings, reporter, wishes = self.request, self.settings, self.reporter, self._wishes()
        task = self._task(self._context(), wishes)
        engine = choose_engine(request, settings, reporter, partial(jobs_for, task), task.old_words is not None)
        region, font = task.context.region, request.soundfont or settings.soundfont
        tools = Tools(
            partial(self.models.melody, request.melody_model),
            self._writer,
            lambda: SoundFont(Path(font), region.rate) if font else None,
            partial(ready_songeditor, request, settings, reporter),
            partial(ready_painter, request, settings, reporter),
            self._working,
        )
        choices: dict[str, Value] = {"seed": self.seed, "source": task.context.source.value, "engine": engine}
        takes = editor.takes(task, editor.ENGINES[engine](task, tools), lambda n: np.random.default_rng([self.seed, n]))
        folder, made = None, 0
        self.doing = _LISTENING, "Making take 1"
        for made, take in enumerate(islice(takes, request.takes), 1):
            if take.lines and not (task.wishes.lyrics or wishes.melody):
                choices["theme"] = wishes.words.theme
            place = {"first_sample": region.start, "sample_rate": region.rate}
            folder = folder or JobFolder(self.settings.takes, request, choices | place)
            self._deliver(task, take, folder, made)
            self.doing = _LISTENING + (1 - _LISTENING) * made / request.takes, f"Making take {made + 1}"
        if not folder:
            raise InputError("audio", "all that fits the region sounds just as it does now, so nothing was changed")
        self.reporter.notify([f"The song has material for only {made} of the takes."] * (made < request.takes))
        return {"takes": made, "folder": str(folder.path), **choices}

    def _wishes(self) -> Wishes:
        request = self.request
        return Wishes(
            wish_of(request, self.seed),
            Change(request.change),
            read_lyrics(request, self.reporter.notify),
            score_in(request.melody, "melody", as_melody=True) if request.melody else None,
            partial(score_beside, self.selection),
            named_voice(request.voice, self.settings, self.reporter) if request.voice else None,
            request.range,
            request.key,
            request.chords,
            request.sound,
        )

    def _context(self) -> Context:
        request, pulse = self.request, read_pulse(self.request)
        recording, region = self._region()
        vocal, backing = self._open("vocal", request.vocal), self._open("accompaniment", request.accompaniment)
        split = chosen_split(request, self.settings, self.reporter)
        self.reporter.progress(0, "Loading the speech model, which is downloaded the first time")
        ear, source = self.models.ear, Source(request.source or Source.MIX)
        context = Context(recording, region, source, ear, split, self._working, pulse)
        editor.check_sound(context)
        context = context if request.source else editor.with_guessed_source(context)
        return replace(context, vocal_stem=vocal, backing_stem=backing) if vocal or backing else context

    def _region(self) -> tuple[Recording, Region]:
        request, selection = self.request, self.selection
        if not selection:
            recording = self._open("audio", request.audio)
            assert recording and request.start is not None and request.end is not None
            return recording, Region.of(recording, request.start, request.end)
        start, end = (selection.timeline.seconds(beat) for beat in (selection.start, selection.end))
        if not (chosen := [sound for sound in selection.sounds if sound.chosen]):
            raise InputError("selection", "it has no audio to edit; select an audio clip, or a part of one")
        if not SHORTEST_REGION <= end - start <= LONGEST_REGION:
            raise InputError("selection", f"a region lasts from {SHORTEST_REGION} to {LONGEST_REGION} seconds")
        # A clip that cannot be read matters only where it is to be edited.
        readable = [s for s in chosen if s.plain or (s.start < end and s.start + s.length > start)] or chosen
        recording = self.files.enter_context(playing("selection", pieces_of(readable)))
        return recording, Region.of(recording, start, end)

    def _open(self, option: str, path: Path | None) -> Recording | None:
        return self.files.enter_context(playing(option, [Piece([path])])) if path else None

    def _task(self, context: Context, wishes: Wishes) -> Task:
        request = self.request
        report: dict[str, Value] = {"source": context.source.value, "guessed": int(not request.source)}
        if context.source == Source.ACCOMPANIMENT or wishes.change == Change.ACCOMPANIMENT:
            self.reporter.send(Message("region", report))
            return Task(context, wishes)
        with blaming("heard"):
            corrected = read_line(request.heard or "").words
        words = editor.words_in(context, corrected)
        text = " ".join(timed.word.text for timed in words)
        self.reporter.send(Message("region", report | {"words": text[:1400]}))
        new_words = bool(wishes.lyrics or request.theme)
        if editor.keeps_tune(context, wishes, new_words, request.new_tune):
            return Task(context, wishes, words)
        if words and not new_words and not (wishes.melody and wishes.melody.lyrics):
            self.reporter.notify(["No new words were given, so these get a new tune."])
            wishes = replace(wishes, lyrics=editor.as_lines(words))
        return Task(context, wishes)

    def _deliver(self, task: Task, take: Candidate, folder: JobFolder, number: int) -> None:
        context, source = task.context, self.request.audio
        samples = take.samples[context.region.inside]
        self.reporter.notify(take.notices)
        if take.lines:
            write_atomically(folder.file(number, "text"), "".join(f"{line}\n" for line in take.lines).encode())
        if take.score:
            write_atomically(folder.file(number, "midi"), midi_bytes(take.score))
        write_region(samples, context.region, context.recording.subtype, folder.file(number, "audio"))

        def build(path: Path) -> None:
            assert source
            with blaming("audio", source.name):
                write_whole(source, samples, context.region, path, lambda _: self._working())

        paths: dict[str, Value] = {**folder.publish(number, build if source else None)}
        if not (source and self.request.out):
            paths["start"] = f"{context.region.start / context.region.rate:.6f}"
        self.reporter.send(Message("take", {"take": number, "stage": "audio", **paths}))
        if self.selection:
            clips = edit_clips(self.selection, task, take, folder.clip_stem(number))
            self.reporter.send(Message("clips", {"take": number, **clips}))

    def _writer(self) -> LyricWriter:
        name = self.request.lyrics_model or self.settings.lyrics_model
        return self.models.writer(name, lambda: self.reporter.progress(self.doing[0], LOADING))

    def _working(self, share: float = 0) -> None:
        """`share` is of the take that is being made."""
        self.reached = max(self.reached, self.doing[0] + share * (1 - _LISTENING) / self.request.takes)
        self.reporter.progress(self.reached, self.doing[1])

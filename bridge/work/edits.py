"""The jobs that listen to a region of a recording, and edit it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from bridge.daws.edits import Edited
from bridge.protocol import Message, Value
from bridge.requests.audio import EditRequest, ListenRequest, RegionRequest
from bridge.settings import Settings
from bridge.work.edit_delivery import EditDelivery
from bridge.work.engines import choose_engine, ready_painter, ready_songeditor
from bridge.work.inputs import read_lyrics, read_pulse, read_selection, score_beside, score_in
from bridge.work.regions import Place
from bridge.work.reporting import Reporter
from bridge.work.stems import chosen_split
from bridge.work.takes import named_voice, seed_of
from bridge.work.writing import LOADING, wish_of
from models.editing import editor
from models.editing.context import Context, Source
from models.editing.engine import Change, Task, Tools, Wishes
from models.editing.painting import jobs_for
from models.errors import InputError, blaming
from models.lyrics.sheet import read_line
from models.lyrics.writer import LyricWriter
from models.preview.players import player_of
from models.transcription.alignment import TimedWord
from models.transcription.ear import Ear
from models.warm import warm_models

_LISTENING = 0.3  # share of the work
_HEARING = "Listening to the region"


def edit_takes(request: EditRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    """Returns what the final reply reports."""
    with ExitStack() as files:
        return _Job(request, settings, reporter, files).run()


def listen(request: ListenRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    with ExitStack() as files:
        working = partial(reporter.progress, 0, _HEARING)
        context = _context(
            request, Place.opened(request, files), settings, reporter, working, partial(reporter.progress, 0)
        )
        words = None if context.source == Source.ACCOMPANIMENT else editor.words_in(context)
        _report(request, context, words, reporter)
    return {}


def _context(
    request: RegionRequest,
    place: Place,
    settings: Settings,
    reporter: Reporter,
    working: Callable[[], None],
    say: Callable[[str], None],
) -> Context:
    @cache
    def ear() -> Ear:
        say("Loading the speech model, which is downloaded the first time")
        return warm_models(settings.device).ear

    split, source = chosen_split(request, settings, reporter), Source(request.source or Source.MIX)
    context = Context(place.recording, place.region, source, ear, split, working, read_pulse(request))
    editor.check_sound(context)
    context = context if request.source else editor.with_guessed_source(context)
    if place.vocal or place.accompaniment:
        return replace(context, vocal_stem=place.vocal, backing_stem=place.accompaniment)
    return context


def _report(request: RegionRequest, context: Context, words: Sequence[TimedWord] | None, reporter: Reporter) -> None:
    heard = {} if words is None else {"words": " ".join(timed.word.text for timed in words)[:1400]}
    reporter.send(Message("region", {"source": context.source.value, "guessed": int(not request.source), **heard}))


class _Job:
    def __init__(self, request: EditRequest, settings: Settings, reporter: Reporter, files: ExitStack) -> None:
        self.request, self.settings, self.reporter, self.files = request, settings, reporter, files
        self.selection, self.models, self.seed = read_selection(request), warm_models(settings.device), seed_of(request)
        self.doing, self.reached = (0.0, _HEARING), 0.0

    def run(self) -> dict[str, Value]:
        request, settings, reporter, wishes = self.request, self.settings, self.reporter, self._wishes()
        place = Place.opened(request, self.files)
        task = self._task(_context(request, place, settings, reporter, self._working, self._say), wishes)
        engine = choose_engine(request, settings, reporter, partial(jobs_for, task), task.old_words is not None)
        region = task.context.region
        tools = Tools(
            partial(self.models.melody, request.melody_model),
            self._writer,
            partial(player_of, request.soundfont or settings.soundfont, region.rate),
            partial(ready_songeditor, request, settings, reporter),
            partial(ready_painter, request, settings, reporter),
            self._working,
        )
        choices: dict[str, Value] = {"seed": self.seed, "source": task.context.source.value, "engine": engine}
        takes = editor.takes(task, editor.ENGINES[engine](task, tools), lambda n: np.random.default_rng([self.seed, n]))
        delivery, made = EditDelivery(request, place, settings, reporter, self._working), 0
        self.doing = _LISTENING, "Making take 1"
        for made, take in enumerate(islice(takes, request.takes), 1):
            if take.lines and not (task.wishes.lyrics or wishes.melody):
                choices["theme"] = wishes.words.theme
            reporter.notify(take.notices)
            delivery.deliver(made, Edited(take.samples[region.inside], take.lines, take.score), choices)
            self.doing = _LISTENING + (1 - _LISTENING) * made / request.takes, f"Making take {made + 1}"
        if not delivery.folder:
            raise InputError("audio", "all that fits the region sounds just as it does now, so nothing was changed")
        self.reporter.notify([f"The song has material for only {made} of the takes."] * (made < request.takes))
        return {"takes": made, "folder": str(delivery.folder.path), **choices}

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

    def _task(self, context: Context, wishes: Wishes) -> Task:
        request = self.request
        if context.source == Source.ACCOMPANIMENT or wishes.change == Change.ACCOMPANIMENT:
            _report(request, context, None, self.reporter)
            return Task(context, wishes)
        with blaming("heard"):
            corrected = read_line(request.heard or "").words
        words = editor.words_in(context, corrected)
        _report(request, context, words, self.reporter)
        new_words = bool(wishes.lyrics or request.theme)
        if editor.keeps_tune(context, wishes, new_words, request.new_tune):
            return Task(context, wishes, words)
        if words and not new_words and not (wishes.melody and wishes.melody.lyrics):
            self.reporter.notify(["No new words were given, so these get a new tune."])
            wishes = replace(wishes, lyrics=editor.as_lines(words))
        return Task(context, wishes)

    def _writer(self) -> LyricWriter:
        name = self.request.lyrics_model or self.settings.lyrics_model
        return self.models.writer(name, partial(self._say, LOADING))

    def _say(self, text: str) -> None:
        self.reporter.progress(self.reached, text)

    def _working(self, share: float = 0) -> None:
        """`share` is of the take that is being made."""
        self.reached = max(self.reached, self.doing[0] + share * (1 - _LISTENING) / self.request.takes)
        self.reporter.progress(self.reached, self.doing[1])

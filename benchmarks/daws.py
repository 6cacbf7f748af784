"""What the scripts add to a job, and how long they hold their host up. It uses the tests' hosts."""

import gc
import tempfile
import time
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path
from statistics import median

from bridge.daws.hosts import ACTIONS
from bridge.daws.install import install
from bridge.launch import running_daemon
from bridge.protocol import Message
from bridge.requests.commands import REQUESTS
from bridge.settings import Settings
from bridge.work.runner import run
from tests.daws.ableton import running_live
from tests.daws.ardour import profile_in, register, running_ardour
from tests.daws.reaper import running_reaper
from tests.daws.songs import chords, crowded, lua

REPEATS = 21
SEEDS = count()  # never the same twice, since sung phrases are kept
Notes = list[tuple[float, float, int]]
PIANO: Notes = chords("C Am F G C Am F G")
TUNE: Notes = [(beat, 1, (64, 67, 69, 65)[beat % 4]) for beat in range(32) if beat % 8 < 6]
JOBS = {"draft": (PIANO, {"no_lyrics": "1", "no_sing": "1"}), "sing": (TUNE, {})}
SIZES = {"8 bars": (PIANO, 32), "20,000 notes": (crowded(), 64)}
# The shipped hook, with a clock around each tick that stops during Ardour's own import.
TIMED_HOOK = """
local shipped, editor, clock, importing = factory, nil, nil, 0
function factory()
  local tick = shipped()
  return function()
    clock, editor = ARDOUR.LuaAPI.monotonic_time, type(Editor) == "userdata" and Editor or editor
    Editor = setmetatable({}, { __index = function(_, name) return function(_, ...)
      local began, result = clock(), editor[name](editor, ...)
      if name == "do_import" then importing = importing + clock() - began end
      return result
    end end })
    local began = clock()
    importing = 0
    tick()
    local took, log = clock() - began - importing, io.open(ARDOUR.user_config_directory(-1) .. "/ticks", "a")
    log:write(took, " ", importing, "\\n")
    log:close()
  end
end"""


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def directly(command: str, seed: int, settings: Settings) -> float:
    notes, options = JOBS[command]
    music = {"notes": ", ".join(f"{start} {length} {pitch}" for start, length, pitch in notes), "tempo": 100}
    return timed(run, REQUESTS[command].parse(music | options | {"seed": seed}), settings, lambda _: None)


def report_overhead(host: str, command: str, through_host: Callable[[str], object], folder: Path) -> None:
    """Each seed is run both ways. The host ticks without pause, so that its own tick is left out."""
    pairs, alone = [], Settings(folder / "direct")
    for seed in islice(SEEDS, REPEATS):
        options = "; ".join(f"{name}={value}" for name, value in (JOBS[command][1] | {"seed": seed}).items())
        pairs.append((timed(through_host, options), directly(command, seed, alone)))
    added = [1000 * (bridged - direct) for bridged, direct in pairs[1:]]
    job = 1000 * median(direct for _, direct in pairs[1:])
    print(f"{host}, {command}: adds {median(added):.0f} ms (at most {max(added):.0f}) to a job of {job:.0f} ms")


def until_written(tick: Callable[[], str]) -> None:
    while "Wrote" not in tick():
        time.sleep(0.002)


def reaper(settings: Settings, folder: Path) -> None:
    with running_reaper(7, settings, folder / "reaper") as host:

        def select(notes: Notes, beats: int) -> None:
            host.run(f"t.open({lua(str(folder / 'song.rpp'))}, {{{{0, 100}}}})")
            host.run(f"t.item('Keys', 0, {beats}, {lua(notes)}, {{selected = true}}); collectgarbage(); t.longest = 0")

        for command, (notes, _) in JOBS.items():

            def act(options: str, command: str = command) -> None:
                host.press(command, ["", "", "", options] if command == "draft" else ["", options])
                until_written(host.tick)

            select(notes, 32)
            report_overhead("REAPER stand-in", command, act, folder)
        for size, (notes, beats) in SIZES.items():
            select(notes, beats)
            host.do("draft", ["rain", "", "3", ""])
            print(f"REAPER stand-in, {size}: longest callback {1000 * host.run('return t.longest'):.1f} ms")


def ableton(settings: Settings, folder: Path) -> None:
    list(install("ableton", settings, folder))
    for command, (notes, _) in JOBS.items():
        with running_live((12, 2), folder, folder / "song.als") as host:
            host.select("Keys", host.clip("Keys", 0, 32, notes))

            def act(options: str, command: str = command) -> None:
                host.type(f"sb {command} {options}")
                until_written(host.tick)

            report_overhead("Live stand-in", command, act, folder)
    for size, (notes, beats) in SIZES.items():
        with running_live((12, 2), folder, folder / "song.als") as host:
            host.select("Keys", host.clip("Keys", 0, beats, notes))
            gc.freeze()  # this process has torch's objects to sweep, and Live has not
            host.do("sb draft rain; takes=3")
            print(f"Live stand-in, {size}: longest callback {1000 * host.longest:.1f} ms")


def ardour(settings: Settings, folder: Path) -> None:
    profile = profile_in(folder)
    list(install("ardour", settings, profile))
    hook, ticks = profile / "scripts" / "songbridge_listener.lua", profile / "ticks"
    hook.write_text(hook.read_text() + TIMED_HOOK)
    register(profile, [hook.with_name(f"songbridge_{name}.lua") for name in ACTIONS], hook)
    regions = (f"t.add_region('Keys', '{size}', {beats}, {beats}, {lua(n)})" for size, (n, beats) in SIZES.items())
    with running_ardour(folder, profile, "\n".join(regions)) as host:
        for title, size in (("making the tracks", "8 bars"), *((size, size) for size in SIZES)):
            host.select(size)
            time.sleep(1)
            ticks.unlink()
            host.trigger("draft", {"theme": "rain", "takes": "3"}, settings)
            host.until("Wrote")
            own, imports = zip(*(map(int, row.split()) for row in ticks.read_text().splitlines()), strict=True)
            print(f"Ardour, {title}: longest callback {max(own) / 1000:.1f} ms; import {max(imports) / 1000:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(Path(scratch).resolve() / "home")
        with running_daemon(settings) as client:
            list(client.ask(Message("draft", {"chords": "C G", "theme": "rain"})))  # until the models are warm
            for host in (reaper, ableton, ardour):
                (folder := Path(scratch) / host.__name__).mkdir()
                host(settings, folder)


if __name__ == "__main__":
    main()

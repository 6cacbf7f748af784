"""Times the panel in Chromium, from each act to what it shows, and a job over the studio link."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, expect

from benchmarks.speed.engines import LENGTHS, edit
from benchmarks.speed.material import Material
from bridge.launch import running_daemon
from bridge.settings import Settings
from bridge.studio.partner import Partner
from tests.panel.browser import chromium, opened, panel_url, settled
from tests.studio.network import two_machines

_LIBRARY = 1000  # jobs


def lap(page: Page, title: str, began: float, selector: str) -> None:
    page.wait_for_function("selector => document.querySelector(selector)?.checkVisibility()", arg=selector)
    print(f"{title}: {time.perf_counter() - began:.2f} s", flush=True)


def timed(page: Page, title: str, act: Callable[[], object], selector: str) -> float:
    began = time.perf_counter()
    act()
    lap(page, title, began, selector)
    return began


def panel(settings: Settings, midi: Path, sounds: dict[str, Path]) -> None:
    with running_daemon(settings), chromium() as browser, opened(browser, panel_url(settings)) as page:
        page.get_by_text("Melody and harmony", exact=True).click()
        page.fill("[name=chords]", "C | G")
        page.keyboard.press("Enter")
        settled(page, 3)  # every model has loaded
        page.fill("#draft [name=takes]", "2")
        timed(page, "a whole song's chords", lambda: page.set_input_files("#chooser", midi), "#chart li:nth-child(17)")
        page.fill("[name=bars]", "9-16")
        began = timed(page, "eight bars, the notes", lambda: page.keyboard.press("Enter"), "#tabs .unsung")
        lap(page, "eight bars, sung", began, "#tabs button:not(.unsung)")
        settled(page, 2)
        page.keyboard.press("Escape")
        timed(page, "play", lambda: page.keyboard.press("Space"), "#play[aria-pressed=true]")
        began = time.perf_counter()
        with page.expect_request_finished(lambda request: request.url.endswith("/2/files/preview")):
            page.keyboard.press("2")
        print(f"another take's sound: {time.perf_counter() - began:.2f} s")
        page.keyboard.press("Space")

        record = max(settings.takes.glob("*/request.json")).parent
        for number in range(_LIBRARY):
            shutil.copytree(record, record.with_name(f"0{number}"), copy_function=os.link)
        for title in ("first", "again"):
            timed(page, f"history of {_LIBRARY} jobs, {title}", lambda: page.keyboard.press("h"), "#threads li")
            page.keyboard.press("Escape")
        for title, path in sounds.items():
            page.reload()
            page.click("#mode-edit")
            timed(page, f"waveform, {title}", lambda p=path: page.set_input_files("#chooser", p), "#audio")
            expect(page.locator("#facts")).to_contain_text("taken for")


def link(material: Material) -> None:
    """Both machines have the same processor, so the difference is what the link costs."""
    with two_machines(material.scratch) as (tower, laptop), tower.serving("--share"), laptop.serving():

        def report(title: str) -> None:
            for size, length in LENGTHS.items():
                times, request = [], edit(material, "new words, mix", length, seed=0)
                for _ in range(4):
                    began = time.perf_counter()
                    assert "done" in laptop.ask("edit", **request.values)
                    times.append(time.perf_counter() - began)
                print(f"an edit in {size}, {title}: {statistics.median(times[1:]):.1f} s", flush=True)

        report("alone")
        laptop.inside(Partner.at(tower.address).paired, tower.code).save(laptop.settings)
        report("paired")
        for machine in (tower, laptop):
            shaping = "qdisc add dev cable root tbf rate 100mbit burst 64kb latency 50ms"
            subprocess.run(["tc", "-n", machine.namespace, *shaping.split()], check=True)
        report("paired at 100 Mbit/s")


def measure(material: Material) -> None:
    midi = material.files_of(80)[0]
    panel(material.settings, midi, {name: material.recording(length) for name, length in LENGTHS.items()})
    link(material)

"""The page, used as a composer would."""

import json
import re
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from bridge.launch import running_daemon, stop
from bridge.requests.options import FORMATS
from models.files import write_atomically
from tests import hub, recordings
from tests.daws.reaper import running_reaper
from tests.daws.songs import GUIDE, NEW_WORDS, OLD_WORDS, VOCAL, assert_sings, chords, lua, seconds, sung_file
from tests.panel.browser import drop, lines, opened, panel_url, settled
from tests.waiting import eventually

pytestmark = pytest.mark.panel

WORDS = ["Hold the door for me", "I'm on my way to you"]
MARKUP = "<img src=x onerror=alert(1)>"


def draft(page, takes, words=WORDS):
    page.get_by_text("Your own words").first.click()
    page.get_by_label("Your own words").fill("\n".join(words))
    page.locator("#draft [name=takes]").fill(str(takes))
    page.get_by_role("button", name="Draft a vocal").click()


def position(page):
    return page.evaluate("import('./player.js').then(player => player.owner() && player.position())")


def download(page, title):
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as arriving:
        page.locator("#formats").get_by_text(title, exact=True).click()
    return Path(arriving.value.path())


def test_a_dropped_file_is_heard_and_its_takes_are_played_switched_and_downloaded(page, song):
    drop(page, song)
    expect(page.locator("#facts")).to_have_text("C major · 88 BPM · 4/4 · bars 1–8")
    expect(page.locator("#title")).to_have_text(song.name)
    assert page.locator("#chart li").all_inner_texts()[:3] == ["1\nC", "2\nG", "3\nAm"]
    draft(page, 2)
    settled(page, 2)
    assert lines(page) == WORDS
    assert page.locator(".roll").first.locator("text:not(.chord, .label)").all_text_contents() == WORDS[0].split()

    page.keyboard.press("Space")
    expect(page.locator(".roll .cursor:visible")).to_have_count(1)
    eventually(lambda: position(page) > 1)
    with page.expect_response(re.compile("/2/files/preview$")):
        page.keyboard.press("ArrowRight")
    before = position(page)
    page.wait_for_timeout(500)
    assert 1 < before < position(page)
    expect(page.get_by_label("Take 2")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Space")
    expect(page.locator(".roll .cursor:visible")).to_have_count(0)

    assert page.locator("#formats button").count() == len(FORMATS) + 5
    assert download(page, "The words").read_text().splitlines() == WORDS
    assert download(page, "MIDI, with the lyrics").read_bytes().startswith(b"MThd")
    assert "<harmony" in download(page, "Lead sheet, as MusicXML").read_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_a_line_is_retyped_locked_and_redone_by_the_keys_alone(page, song):
    drop(page, song)
    draft(page, 1)
    settled(page, 1)
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".meter output")).to_have_text("5 syllables")
    page.keyboard.type("Hello to the morning")
    expect(page.locator(".meter output")).to_have_text("6 syllables for 5")
    expect(page.locator(".stresses b")).to_have_text(["lo", "morn-"])
    page.keyboard.press("Control+a")
    page.keyboard.type("Leave the light for me\n")
    settled(page, 2)
    expect(page.locator(".roll").first).to_have_attribute("aria-label", "Line 1: Leave the light for me")

    page.keyboard.press("l")
    expect(page.get_by_role("button", name="New tune", exact=True)).to_be_disabled()
    page.keyboard.press("u")
    settled(page, 3)
    expect(page.locator(".roll").nth(1)).not_to_have_attribute("aria-label", f"Line 2: {WORDS[1]}")
    expect(page.locator("#lines li.locked")).to_have_count(1)
    words = lines(page)
    assert words[0] == "Leave the light for me"
    for key in ("ArrowDown", "n"):
        page.keyboard.press(key)
    settled(page, 4)
    assert lines(page) == words and page.locator("#lines li.locked").count() == 1


def test_typing_outlasts_the_arrival_of_the_voice_and_a_key_means_the_take_just_chosen(page, song):
    held = []
    drop(page, song)
    page.locator("#draft [name=takes]").fill("2")
    page.keyboard.press("Enter")
    page.locator(".roll").first.click()
    page.get_by_label("The line's words").fill("Swans and")
    settled(page, 2)
    page.keyboard.type(" drones")
    expect(page.get_by_label("The line's words")).to_have_value("Swans and drones")
    page.route(re.compile("/2$"), lambda route: held.append(route))
    for key in ("Escape", "2", "s"):
        page.keyboard.press(key)
    with page.expect_request(re.compile("/send$")) as sent:
        eventually(lambda: page.wait_for_timeout(20) or held)[0].continue_()
    assert sent.value.url.endswith("/2/send")


def test_a_region_is_dragged_heard_reworded_and_compared(page, tmp_path):
    page.get_by_role("button", name="Edit audio").click()
    page.set_input_files("#chooser", source := sung_file(tmp_path))
    expect(page.locator("#end")).to_have_value("8.00")
    box = page.locator("#wave").bounding_box()
    for old, new in ((8, 4.9), (2, 2.2)):  # its end, and then all of it
        page.mouse.move(box["x"] + box["width"] * old / 13.2, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * new / 13.2, box["y"] + 50)
        page.mouse.up()
    assert [float(page.input_value(box)) for box in ("#start", "#end")] == pytest.approx([0.2, 5.1], abs=0.06)
    expect(page.get_by_label("Heard there")).to_have_value(OLD_WORDS)
    page.get_by_label("New words").fill(NEW_WORDS)
    page.get_by_role("button", name="Edit the region").click()
    settled(page, 1)
    expect(page.locator("#sung")).to_have_text(NEW_WORDS)
    for side in ("before", "after"):
        page.click(f"#{side}")
        expect(page.locator(f"#{side} .cursor")).to_be_visible()
    old, new = recordings.read(source), recordings.read(download(page, "The whole file, edited"))
    changed = np.flatnonzero(old != new) / recordings.RATE
    assert 0.2 < changed[0] < changed[-1] < 2.2


def test_the_daws_selection_is_followed_and_a_take_is_sent_to_it(page, studio, tmp_path):
    with running_reaper(7, studio, tmp_path / "reaper") as reaper:

        def ticking(condition):
            return eventually(lambda: (reaper.tick(), condition())[1], patience=120)

        reaper.run(f"""t.open({lua(str(tmp_path / "song.rpp"))}, {{{{0, 100}}}})
            t.piano = t.item("Piano", 8, 24, {lua(chords("C Am F G"))})""")
        reaper.press("panel")
        assert page.url in reaper.until("The panel is at")
        ticking(lambda: page.inner_text("#hint") == "REAPER: Select some bars or clips.")
        page.get_by_text("Melody and harmony", exact=True).click()
        page.locator("[name=chords]").fill("D | A")
        page.keyboard.press("Tab")
        ticking(lambda: page.locator("#chart li").all_inner_texts() == ["1\nD", "2\nA"])
        reaper.run("t.piano.selected = true")
        ticking(lambda: page.locator("#chart li").all_inner_texts() == ["3\nC", "4\nAm", "5\nF", "6\nG"])
        draft(page, 1)
        ticking(page.locator("#tabs button:not(.unsung)").count)
        settled(page, 1)
        page.keyboard.press("Space")
        expect(page.locator(".roll .cursor:visible")).to_have_count(1)
        for key in ("ArrowDown", "n"):
            page.keyboard.press(key)
        settled(page, 2)
        assert reaper.run("return #t.project.tracks") == 1 and not list(studio.takes.glob("*/songbridge_*"))

        reaper.run(f"t.open({lua(str(tmp_path / 'faster.rpp'))}, {{{{0, 100}}, {{12, 140}}}})")
        reaper.tick()
        page.keyboard.press("s")
        reaper.until("Wrote 1 take")
        (vocal,), (guide,) = reaper.view(VOCAL), reaper.view(GUIDE)
        assert [text for _, text in vocal["lyrics"] if text != "-"] == " ".join(WORDS).split()
        assert_sings(guide["path"], guide["seconds"], [(seconds(beat), pitch) for beat, pitch in vocal["notes"][::9]])
    (studio.daws / "reaper" / "listening").unlink()


def test_errors_and_progress_are_shown_and_a_job_is_cancelled(page, song, tmp_path):
    (notes := tmp_path / "notes.mid").write_text("not MIDI")
    drop(page, notes, "notes.pdf")
    expect(page.locator("#remarks .error")).to_contain_text("neither MIDI nor audio")
    drop(page, notes)
    expect(page.locator("#hint")).to_contain_text("notes.mid is not a MIDI file")
    drop(page, song)
    expect(page.locator("#chart li")).to_have_count(8)
    page.locator("#draft [name=takes]").fill("16")
    page.keyboard.press("Enter")
    expect(page.locator("#tabs .unsung").first).to_be_visible()
    expect(page.locator("#running progress")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#remarks")).to_have_text("The job was cancelled.×")
    expect(page.locator("#running .row")).to_have_count(0)
    page.get_by_text("Melody and harmony", exact=True).click()
    page.get_by_label("Range", exact=True).fill("loud")
    page.keyboard.press("Enter")
    expect(page.locator("#remarks .error")).to_contain_text("is not a range")
    eventually(lambda: page.request.delete(f"{page.url}history").ok)


def test_lyrics_and_names_stay_text(page, song, studio, tmp_path):
    page.on("dialog", lambda dialog: pytest.fail(dialog.message))
    (named := tmp_path / f"{MARKUP}.mid").write_bytes(song.read_bytes())
    recordings.ask(studio, "draft", accompaniment=named, lyrics_text=f"Hold {MARKUP}", no_sing=1)
    page.get_by_role("button", name="History").click()
    page.locator("#threads").get_by_text(MARKUP).first.click()
    expect(page.locator("#title")).to_have_text(named.name)
    expect(page.locator("#about")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 1  # the icon
    drop(page, song, f"../../{MARKUP}.mid")
    expect(page.locator("#title")).to_have_text("_..__img src_x onerror_alert(1)_.mid")
    assert len(list(studio.takes.glob("dropped/*/*.mid"))) == 1


def test_history_outlasts_the_daemon_and_is_cleared_but_for_a_daws_clips(browser, home, song):
    home = replace(home, lyrics_model=str(song.parent))
    recordings.ask(home, "draft", accompaniment=song, lyrics_text=WORDS[0], takes=2)
    (clip := next(home.takes.iterdir()) / "songbridge_take-1.wav").write_text("a Set plays this")
    (own := home.takes / "my notes.txt").write_text("mine")
    with running_daemon(home), opened(browser, panel_url(home)) as page:
        settled(page, 2)
        page.keyboard.press("h")
        size = sum(path.stat().st_size for path in home.takes.glob("*/*") if path != clip)
        expect(page.locator("#size")).to_have_text(f"{size / 1e6:.1f} MB on disk")
        page.get_by_role("button", name="Clear…").click()
        page.get_by_role("button", name="Delete all takes").click()
        expect(page.locator("#no-takes")).to_be_visible()
        assert {path for path in home.takes.rglob("*") if path.is_file()} == {clip, own}


def test_the_first_download_is_seen_and_an_open_page_finds_a_restarted_daemon(browser, home, tmp_path, monkeypatch):
    (model := tmp_path / "model").mkdir()
    (model / "config.json").write_text('{"model_type": "llama"}')
    with socket.create_server(("127.0.0.1", 0)) as free:  # another test's daemon could take the usual port
        write_atomically(home.panel, json.dumps({"port": free.getsockname()[1]}).encode())
    with hub.serving(model) as server:
        server.flowing.clear()
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        with running_daemon(home := replace(home, lyrics_model="own/tiny")), opened(browser, panel_url(home)) as page:
            expect(page.locator("#running")).to_contain_text("Downloading the lyric model, once only: 0 MB")
            stop(home)
            expect(page.locator("#link")).to_have_text("No daemon")
            with running_daemon(home):
                expect(page.locator("#link")).to_have_text("No DAW")

"""Debian's Chromium, on the panel of a real daemon."""

import re
import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

from bridge.client import Client
from bridge.protocol import Message
from tests.waiting import require

PATIENCE = 120_000  # milliseconds
# Every other name is kept from resolving, so the browser reaches nothing but this machine.
FLAGS = ["--disable-gpu", "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def panel_url(settings):
    with closing(Client.find(settings)) as client:
        *_, final = client.ask(Message("panel", {"no_browser": 1}))
    return final.values["url"]


@contextmanager
def chromium():
    require("chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@contextmanager
def opened(browser, url, width=400, **options):
    """It fails if the page threw, or asked anything of another address."""
    with browser.new_context(viewport={"width": width, "height": 900}, **options) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: error.name != "Error" and faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(url)
        yield page
        assert not faults, faults


def drop(page, path, name=None):
    """As a file manager does."""
    transfer = page.evaluate_handle(
        """([name, bytes]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], name));
          return transfer;
        }""",
        [name or path.name, list(path.read_bytes())],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def settled(page, takes):
    """Waits until there are so many takes, all sung, and no job runs."""
    expect(page.locator("#tabs button:not(.unsung), #remarks .error")).to_have_count(takes)
    expect(page.locator("#running .row")).to_have_count(0)
    assert not page.locator("#remarks .error").all_inner_texts()
    expect(page.locator("#about")).to_be_visible()
    expect(page.locator("#about")).not_to_have_text(re.compile("no words yet|not sung"))


def lines(page):
    return [
        label.partition(": ")[2] for label in page.locator(".roll").evaluate_all("all => all.map(e => e.ariaLabel)")
    ]

"""Each operation through each interface, cold and warm, on a small input and on one ten times its size."""

import shutil
import statistics
import time
from itertools import product

from benchmarks.speed.interfaces import INTERFACES, PANEL_OFFERS, Interface, as_command
from benchmarks.speed.material import OPERATIONS, Material
from benchmarks.speed.timing import seconds, started, warm
from bridge.protocol import Message
from bridge.settings import Settings


def _cell(settings: Settings, interface: Interface, first: Message, later: list[Message]) -> str:
    """Cold includes `songbridge start`."""
    began = time.perf_counter()
    with started(settings) as daemon:
        interface(settings, first)
        cold = time.perf_counter() - began
        daemon.settle()
        again = statistics.median(seconds(interface, settings, request) for request in later)
    shutil.rmtree(settings.home)
    return f"{again:.2f} ({cold:.1f})"


def measure(material: Material) -> None:
    settings = material.settings
    with warm(settings):  # so that the lyric model has been prepared
        pass
    print(f"| Warm (cold) | {' | '.join(INTERFACES)} | No daemon |")
    for operation, times in product(OPERATIONS, (1, 10)):
        first, *later = (material.request(operation, times, variant) for variant in range(4 if times == 1 else 2))
        cells = [
            _cell(settings, interface, first, later) if name != "panel" or operation in PANEL_OFFERS else ""
            for name, interface in INTERFACES.items()
        ]
        alone = seconds(as_command, settings, first)
        shutil.rmtree(settings.home)
        print(f"| `{operation}`{' ×10' * (times > 1)} | {' | '.join(cells)} | ({alone:.1f}) |", flush=True)

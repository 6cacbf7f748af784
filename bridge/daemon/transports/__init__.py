"""Three ways for the same OSC packets to come and go. None reaches beyond this machine."""

from collections.abc import Callable

from bridge.protocol import Caller

Receiver = Callable[[bytes, Caller], None]

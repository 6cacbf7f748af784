"""LRC: each line with the time at which it is sung."""

from models.songs.take import Take, lines_of

_LINGERING = 3.0  # seconds that a line may stay up after it ends


def lrc(take: Take) -> bytes:
    seconds, lines = take.timeline.seconds, lines_of(take.rows)
    starts = [seconds(line[0].note.start) for line in lines]
    rows = []
    for text, line, start, following in zip(take.sung_lines, lines, starts, [*starts[1:], float("inf")], strict=True):
        end = seconds(line[-1].note.end)
        rows += [f"{_stamp(start)}{text}\n", f"{_stamp(end)}\n" * (following - end > _LINGERING)]
    return "".join(rows).encode()


def _stamp(seconds: float) -> str:
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    return f"[{minutes:02}:{hundredths / 100:05.2f}]"

"""The part of a recording that is to be edited."""

from dataclasses import dataclass

from models.errors import InputError
from models.recording import Recording

MARGIN, REACH = 1.5, 120.0  # seconds to each side: of the window, and of all that is ever read beyond it


@dataclass(frozen=True)
class Region:
    """Samples of the recording. The window is the region and a margin, which lets its joins be judged."""

    start: int
    end: int
    rate: int

    @classmethod
    def of(cls, recording: Recording, start: float, end: float) -> "Region":
        region = cls(round(start * recording.rate), round(end * recording.rate), recording.rate)
        if region.start > recording.length + 0.01 * recording.rate:
            length = recording.length / recording.rate
            raise InputError("start", f"the audio ends at {length:.3f} s; start there to extend it, or earlier")
        return cls(min(region.start, recording.length), region.end, region.rate)

    @property
    def margin(self) -> int:
        return round(MARGIN * self.rate)

    @property
    def window(self) -> tuple[int, int]:
        return self.start - self.margin, self.end + self.margin

    @property
    def inside(self) -> slice:
        """The region, as a part of the window."""
        return slice(self.margin, -self.margin)

    @property
    def origin(self) -> float:
        """The second of the song at which the window starts."""
        return self.window[0] / self.rate

    @property
    def seconds(self) -> tuple[float, float]:
        """The region's start and end, from the start of the window."""
        return self.margin / self.rate, (self.margin + self.end - self.start) / self.rate

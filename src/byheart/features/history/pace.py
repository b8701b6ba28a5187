"""How long a reading may take, and who is told how far it is."""

from msgspec import Struct

from byheart.memory.core import Progress, no_progress
from byheart.times import Deadline

_NO_LIMIT = 86_400


class Pace(Struct, frozen=True):
    seconds: float = _NO_LIMIT
    """For each source. What is left then is read the next time."""
    progress: Progress = no_progress

    @property
    def hurried(self) -> bool:
        """Someone waits for an answer, and not for this. It gives way to any other writer."""
        return self.seconds < _NO_LIMIT

    @property
    def batch(self) -> int:
        return 100 if self.hurried else 500

    @property
    def for_git(self) -> float:
        """A call that is cut off has to be made again, so git gets a second at least."""
        return max(self.seconds, 1)

    def deadline(self) -> Deadline:
        return Deadline(self.seconds)

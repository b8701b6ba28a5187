"""Whether each dialect starts as fast as the native server."""

from collections.abc import Iterator
from functools import partial

from benchmarks import corpus, report, timing
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.systems.product import Home, embedded, new_home
from byheart import dialects

_NATIVE = "native"
# Room for the noise between two runs.
_ALLOWED = 1.1


def run(options: Options) -> Iterator[str]:
    flags = {_NATIVE: ()} | {name: ("--dialect", name) for name in dialects.NAMES}
    with new_home(options) as home:
        home.copy_store(embedded(options, tuple(corpus.everyday(options).items)))
        ready = timing.launch_medians_ms(
            {name: partial(_ready_ms, home, words) for name, words in flags.items()}
        )
    native = ready.pop(_NATIVE)
    label = "`{}`: spawn to `tools/list`, against the native server"
    yield report.targets(
        [
            Target(label.format(name), ms, "at most", native, _ALLOWED, "ms")
            for name, ms in ready.items()
        ]
    )


def _ready_ms(home: Home, flags: tuple[str, ...]) -> float:
    with home.serve("best", *flags) as client:
        return client.ready_ms

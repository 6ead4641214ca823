"""The gate's false alarms and catches where perf_event_open is refused.

The method is that of `gate`, with the twenty pairs of launches that are the default there.
"""

from collections.abc import Iterator

from bench.gate_programs import METHOD, SAME
from bench.measures.gate import alarms, names_planted, passes, rate_rows, trials_of
from bench.session import Session
from bench.table import Row, Under

RUNS = 24


def rows(session: Session) -> Iterator[Row]:
    same_code = trials_of(session, SAME, on_timers=True)
    yield from rate_rows("on timers, same code: false alarms", same_code, alarms, Under(1))
    yield from rate_rows("on timers, same code: passes", same_code, passes)
    changed = trials_of(session, METHOD, on_timers=True)
    yield from rate_rows(f"on timers, {METHOD}: caught and named first", changed, names_planted)

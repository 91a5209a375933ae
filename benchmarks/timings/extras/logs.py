"""A hundredfold log. Ten events are weighed either way, so only the reading grows."""

from timings.records import LOGS
from timings.table import show


def long_log():
    return show([case._replace(sizes=(100, 10_000)) for case in LOGS])

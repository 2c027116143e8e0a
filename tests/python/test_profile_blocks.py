"""Blocks of `sunfleck.profile()` may nest and overlap."""

import contextlib
import os

import sunfleck
from support import source_file


def test_each_block_has_the_runs_of_its_time(session):
    source, before = source_file("void kernel_main() {}"), dict(os.environ)
    early, late = contextlib.ExitStack(), contextlib.ExitStack()
    first = early.enter_context(sunfleck.profile())
    sunfleck.launch(session, reader=source)
    second = late.enter_context(sunfleck.profile(events=10))
    with sunfleck.profile() as nested:
        sunfleck.launch(session, reader=source)
    early.close()
    for _ in range(2):
        sunfleck.launch(session, reader=source)
    late.close()
    assert [len(each) for each in (first, second, nested)] == [2, 3, 1]
    assert os.environ == before

import pytest

from flipbook_addon import progress
from flipbook_addon.progress import Progress


def test_the_time_left_is_for_every_stage_member_and_flipbook(monkeypatch):
    clock, events = [0.0], []
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    told = Progress(lambda event: events.append((clock[0], event)))

    def work(kind, amount, seconds_each):
        with told.working(kind, amount):
            advance = told.stage(kind, amount)
            for _ in range(amount):
                clock[0] += seconds_each
                advance()

    for flipbook in range(2):
        told.begin(flipbook, 2)
        told.expect("rendering", 30)
        told.expect("assembly", 6, seconds_each=1)
        for _member in range(3):
            work("rendering", 10, 2)
            work("assembly", 2, 1)
    known = [(now, event) for now, event in events if event["overall_seconds_left"] is not None]
    assert len(known) == len(events) - 2
    for now, event in known:
        assert now + event["overall_seconds_left"] == pytest.approx(clock[0], abs=0.5)
        assert event["overall"] == pytest.approx(now / clock[0], abs=0.02)

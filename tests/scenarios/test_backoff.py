from vibe_racer.flows import backoff
from vibe_racer.tasks.records import Halted

QUARTER = 15 * 60
MONTH = range(0, 30 * 86_400, QUARTER)


def test_a_month_of_sweeps_tries_a_stuck_task_promptly_at_first_and_then_seldom(pit):
    task = pit.new()
    task.records.save(Halted("No login"))
    tries = []
    for now in MONTH:
        if backoff.is_due(task, now):
            tries.append(now)
            backoff.note_try(task, now)
    assert tries[:5] == list(MONTH[:5])
    assert 120 <= len(tries) <= 140
    task.records.delete(Halted)
    assert backoff.is_due(task, tries[-1])

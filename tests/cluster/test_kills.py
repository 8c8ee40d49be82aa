"""Twenty drivers are killed with SIGKILL while they write. `KILL_SEED` chooses other moments."""

import os
import random
import signal
import time
from select import select

import pytest

from cluster.office import ALONE, RETRAIN

KILLS = 5
TABLES = {
    "next month": ("prices", "ledger"),
    "import": ("ledger",),
    "cluster again": ("placed", "placed_topics"),
}
COMMANDS = {"score": "next month", "review import": "import", "train": RETRAIN, "cluster": "cluster again"}


def files_of(office):
    return {
        f"{at}/{name}" for top in (office.home, office.out) for at, _, names in os.walk(top) for name in names
    }


def seen(office, step):
    return office.seen(*TABLES[step]) if step in TABLES else office.model()


@pytest.fixture(scope="module", params=COMMANDS)
def unharmed(request, new_office):
    """A step, what readers see before and after it, and how many files it adds."""
    office, step = new_office(), COMMANDS[request.param]
    if step == "cluster again":
        office.run("cluster")
    if request.param in ("score", "train"):
        office.run("import")
    start = new_office(office)
    earlier, files = seen(office, step), files_of(office)
    office.run(step)
    new = seen(office, step)
    assert all(one != other for one, other in zip(earlier, new, strict=True))
    return start, step, earlier, new, len(files_of(office) - files)


@pytest.mark.parametrize("number", range(KILLS))
def test_readers_see_a_whole_result_and_a_rerun_finishes(
    unharmed, number, new_office, services, record_property
):
    start, step, earlier, new, added = unharmed
    office, chance = new_office(start), random.Random(f"{os.environ.get('KILL_SEED')} {step[:5]} {number}")
    files, count = (
        files_of(office),
        1 + int(added * (number + chance.random()) / KILLS),
    )  # each in its own fifth
    driver = services.drive([office.line(step)], "linger", **ALONE)

    def is_due():  # if the driver writes fewer files, it is killed once it has printed its summary
        return len(files_of(office) - files) >= count or select([driver.stdout], [], [], 0)[0]

    driver.until(is_due, f"{count} files were written", pause=0.03)
    time.sleep(chance.uniform(0, 0.1))
    driver.kill()
    driver.result(-signal.SIGKILL)

    found = seen(office, step)
    assert all(table in wholes for table, *wholes in zip(found, earlier, new, strict=True))
    if len(found) > 1:
        assert office.opened(*TABLES[step]) in (earlier, new)
    record_property("left", "earlier" if found == earlier else "new" if found == new else "between")
    office.run(step)
    assert seen(office, step) == new

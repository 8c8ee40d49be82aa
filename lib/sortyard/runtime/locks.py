"""One committer at a time for each table. Delta promises that on neither a local disk nor S3."""

import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock
from py4j.protocol import Py4JJavaError

from sortyard.runtime.files import Location
from sortyard.runtime.session import jvm

LEASE_SECONDS = 60.0
_held: set[tuple[int, str]] = set()


@contextmanager
def committing(*tables: Location) -> Iterator[None]:
    """Wait until no other run commits to these tables. A thread may ask again for one that it holds."""
    with ExitStack() as stack:
        for table in sorted(tables, key=lambda each: each.uri):
            if (key := (threading.get_ident(), table.uri)) not in _held:
                folder = table / "_sortyard"
                stack.enter_context(FileLock(folder.local / "lock") if folder.local else _claim(folder))
                _held.add(key)
                stack.callback(_held.remove, key)
        yield


@contextmanager
def _claim(folder: Location) -> Iterator[None]:
    """A lock that needs only a consistent listing: put down a claim, and go ahead if it is the only one.

    Of two runs, the later to list sees the other's claim. A dead driver's claim lapses by the store's clock.
    """
    mine, done = folder / f"{uuid.uuid4().hex}.claim", threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 6):
            with suppress(Py4JJavaError):  # the next try may get through
                mine.write(b"")

    renewer = threading.Thread(target=renew, daemon=True)
    try:
        while not _stands_alone(mine):
            mine.delete()
            time.sleep(random.SystemRandom().uniform(0.2, 2))
        renewer.start()
        yield
    finally:
        done.set()
        if renewer.is_alive():
            renewer.join()
        mine.delete()


def _stands_alone(mine: Location) -> bool:
    mine.write(b"")
    folder = mine.parent
    listed = folder.system.listStatus(folder.path, jvm().org.apache.hadoop.fs.GlobFilter("*.claim"))
    claims = {status.getPath().getName(): status.getModificationTime() / 1000 for status in listed}
    now = claims.pop(mine.name)
    lapsed = [name for name, renewed in claims.items() if now - renewed > LEASE_SECONDS]
    for name in lapsed:
        (folder / name).delete()
    return len(lapsed) == len(claims)

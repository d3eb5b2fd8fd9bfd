"""Takes STEPS durable steps in DBOS, in the working directory, and prints the seconds that they took."""

import sys
import time

from dbos import DBOS

STEPS = int(sys.argv[1])

DBOS(config={"name": "bench", "system_database_url": "sqlite:///dbos.sqlite", "log_level": "ERROR"})


@DBOS.step()
def step(taken: int) -> int:
    return taken + 1


@DBOS.workflow()
def count() -> int:
    taken = 0
    while taken < STEPS:
        taken = step(taken)
    return taken


DBOS.launch()
began = time.perf_counter()
taken = count()
seconds = time.perf_counter() - began
DBOS.destroy()
assert taken == STEPS
print(seconds)

"""50 tables that get 2,000 changes a second, and the delay and memory of a watch that follows them."""

import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path

TABLES, ROWS = 50, 10_000
COMMITS_PER_SECOND, ROWS_PER_COMMIT = 100, 20
WATCH = ("--watch", "5s", "--json", "--quiet")


def create_tables(shop):
    for n in range(TABLES):
        shop.run(f"create table t{n} (id int primary key, amount numeric(12, 2), note text, changed timestamptz)")
        shop.run(f"insert into t{n} select id, id, md5(id::text), now() from generate_series(1, {ROWS}) id")


def write(shop, seconds):
    """Upserts, with a tenth of deletes. Gives the time of each commit."""
    rng, times, start = random.Random(1), [], time.time()
    with closing(shop.connect()) as connection, connection.cursor() as cursor:
        for n in range(int(seconds * COMMITS_PER_SECOND)):
            time.sleep(max(0, start + n / COMMITS_PER_SECOND - time.time()))
            table, first = f"t{rng.randrange(TABLES)}", rng.randrange(1, ROWS)
            last = first + ROWS_PER_COMMIT - 1
            if n % 10 == 0:
                cursor.execute(f"delete from {table} where id between {first} and {last}")
            else:
                cursor.execute(
                    f"insert into {table} select id, {n}, md5(id::text), now() from generate_series({first}, {last}) id"
                    " on conflict (id) do update set amount = excluded.amount, changed = excluded.changed"
                )
            connection.commit()
            times.append(time.time())
    assert times[-1] - start < 1.05 * seconds + 1, "the writer could not keep up its rate"
    return times


def memory_mb(process, field):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1e3


def follow(process, shop, seconds):
    """Writes beside a new process of WATCH, and stops it once it has applied all.

    Gives the seconds within which 99% of the changes were readable, its peak memory, and its memory after each pass.
    A change counts as readable only at the end of the first pass that began after its commit.
    """
    passes, memory = [], []

    def await_pass():
        report = json.loads(process.stdout.readline())
        assert (report["status"], report["warnings"]) == ("ok", []), report
        passes.append((datetime.fromisoformat(report["started_at"]).timestamp(), time.time()))
        memory.append(memory_mb(process, "VmRSS"))

    with process, ThreadPoolExecutor() as pool:
        try:
            await_pass()  # This one loads the tables.
            commits = pool.submit(write, shop, seconds)
            while not commits.done() or passes[-1][0] < commits.result()[-1]:
                await_pass()
            peak_mb = memory_mb(process, "VmHWM")
        finally:
            process.kill()
    delays = [next(end for start, end in passes if start >= commit) - commit for commit in commits.result()]
    return statistics.quantiles(delays, n=100)[-1], peak_mb, memory

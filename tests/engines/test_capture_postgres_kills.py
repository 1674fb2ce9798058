"""A shop's tables end equal to PostgreSQL, whenever lakehand is killed and the server restarts."""

import random
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

import peers
from support.capture_db import Shop, wait_until
from support.kills import SOAK
from support.many_tables import Tables

# Hudi keeps these names for its partition columns.
RENAMES = {"year": "sale_year", "month": "sale_month", "day": "sale_day"}


@contextmanager
def killed_ingest(tables):
    with tables.start("ingest", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def loads_done(tables):
    with suppress(FileNotFoundError):
        return sum(not table["needs_load"] for table in tables.checkpoint()["tables"])
    return 0


def await_loads(tables, process, count):
    wait_until(lambda: loads_done(tables) >= count or process.poll() is not None)


def load_marks(tables):
    """These stay as they are for as long as a table is not loaded again."""
    entries = tables.checkpoint()["tables"]
    return {(entry["source"]["table"], entry["since"]) for entry in entries if not entry["needs_load"]}


def survive(lakehand, version, target, kills, restarts):
    rng = random.Random(f"{version} {target} {kills}")
    with peers.postgres_server(version) as server, Shop(server) as shop:
        shop.play("schema")
        if target == "hudi":  # Hudi cannot tell these keys from others, so the pipeline refuses them.
            shop.run("delete from odd_textkey where a in ('x,b:y', '__empty__')")
        renames = RENAMES if target == "hudi" else {}
        own = {"public.daily_sales": {"source": {"rename": renames}}} if renames else None
        tables = Tables(lakehand, shop.source(), target, tables=own)
        with shop.writing():
            # Each run is killed a few tables further into the first load. The second one loses its server first.
            for attempt in range(3):
                with killed_ingest(tables) as process:
                    await_loads(tables, process, loads_done(tables) + rng.randint(1, 4))
                    if attempt == 1:
                        server.restart(crash=True)
            done = load_marks(tables)
            assert done
            tables.run("ingest")
            assert done <= load_marks(tables)

            began = time.monotonic()
            tables.run("ingest")
            seconds = time.monotonic() - began
            with_restart = rng.sample(range(kills), restarts)
            for attempt in range(kills):
                with killed_ingest(tables) as process:
                    if attempt == kills // 2:
                        shop.play("changes")
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(seconds * rng.random())
                    if attempt in with_restart:
                        server.restart(crash=with_restart.index(attempt) % 2 == 1)
        tables.run("ingest")
        assert "shop/public.audit_log: not captured" in tables.warnings
        shop.assert_equal(tables, renames=renames)


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_a_few_kills(lakehand, target):
    survive(lakehand, 15, target, kills=4 * SOAK, restarts=1)


@pytest.mark.long
@pytest.mark.parametrize("target", ["iceberg", "hudi"])
@pytest.mark.parametrize("version", [15, 18])
def test_many_kills(lakehand, version, target):
    survive(lakehand, version, target, kills=60 * SOAK, restarts=10 * SOAK)

"""Half an hour of `cdc run --watch` on 50 busy tables. The delay is printed, not asserted."""

import os
from statistics import median

import peers
from support import steady_writes
from support.capture_db import Shop
from support.many_tables import Tables

MINUTES = float(os.environ.get("LAKEHAND_WATCH_MINUTES", "30"))


def test_a_watch_keeps_its_memory_level_and_its_files_few(lakehand):
    with peers.postgres_server() as server, Shop(server) as shop:
        steady_writes.create_tables(shop)
        with_silver = {f"public.t{n}": {"silver": {"mode": "tag"}} for n in range(1, steady_writes.TABLES)}
        tables = Tables(lakehand, shop.source(keep="1m"), tables=with_silver)
        watch = tables.start("run", *steady_writes.WATCH, stderr=None)
        delay, peak_mb, memory = steady_writes.follow(watch, shop, 60 * MINUTES)
        shop.assert_equal(tables)
    quarter = len(memory) // 4
    early, late = median(memory[quarter : 2 * quarter]), median(memory[-quarter:])
    print(f"99% were readable within {delay:.1f} s; {early:.0f} MB early, {late:.0f} MB late, {peak_mb:.0f} MB at most")
    assert late < 1.1 * early + 20
    assert peak_mb < 400
    # Without a silver day that needs it, a file goes at most two minutes after its pass.
    assert len(tables.files("public.t0")) < 30

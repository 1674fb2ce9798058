"""The race of `cdc run --watch`, whose time is the delay within which 99% of the changes can be read."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import peers
from timing import Lap


class CaptureWatch:
    """50 tables get 2,000 changes a second, for a minute at the default size."""

    names: tuple[str, ...] = ("lakehand",)

    def __init__(self, rows: int, lakehand: Path, servers: ExitStack) -> None:
        self.seconds, self.binary = max(10.0, 60 * rows / 5_000_000), lakehand
        self.server = servers.enter_context(peers.postgres_server())

    def run(self, name: str, home: Path) -> Lap:
        from support import Lakehand, steady_writes
        from support.capture_db import Shop
        from support.many_tables import Tables

        with Shop(self.server) as shop:
            steady_writes.create_tables(shop)
            tables = Tables(Lakehand(home, home), shop.source())
            words = [str(self.binary), "cdc", "run", "shop", *steady_writes.WATCH]
            watch = subprocess.Popen(words, cwd=home, stdout=subprocess.PIPE)
            delay, peak_mb, _ = steady_writes.follow(watch, shop, self.seconds)
            shop.assert_equal(tables)
        return Lap(delay, delay, peak_mb)

"""What the tests of the pipeline `shop` set up in PostgreSQL, and read from it and from a run."""

import threading
from contextlib import closing, contextmanager

from support.capture_db import wait_until

RELOAD = "`lakehand cdc reload shop`"


def create(shop, *names, rows=3):
    for name in names:
        shop.run(f"create table {name} (id int primary key, v text)")
        shop.run(f"insert into {name} select g, 'v' || g from generate_series(1, {rows}) g")


def loaded(tables, step="ingest", **options):
    """The tables that a run has loaded, without their schema."""
    return {name.removeprefix("public.") for name in tables.run(step, **options)["shop"]["capture"]["loaded"]}


def error_of(tables, name="shop", step="ingest"):
    error = tables.run(step, code=None)[name]["error"]
    return error | {"text": f"{error['message']} {error['hint']}"}


def slots(shop):
    query = "select slot_name from pg_replication_slots where database = current_database() and not temporary"
    return {name for (name,) in shop.run(query)}


def published(shop):
    return {name for (name,) in shop.run("select tablename from pg_publication_tables")}


def confirmed(shop):
    query = "select confirmed_flush_lsn - '0/0' from pg_replication_slots where slot_name = %s"
    return int(shop.run(query, [shop.slot])[0][0])


def captured_until(tables):
    return int(tables.checkpoint()["position"].partition(".")[0], 16)


@contextmanager
def overlapping_inserts(shop, table):
    """Keeps a transaction open at every moment, so that one spans any snapshot."""
    ended = threading.Event()

    def write():
        with closing(shop.connect()) as older, closing(shop.connect()) as newer:
            while not ended.wait(0.002):
                newer.cursor().execute(f"insert into {table} values (nextval('ids'), 'open')")
                older.commit()
                older, newer = newer, older
            older.commit()

    shop.run("create sequence if not exists ids start 1000000")
    thread = threading.Thread(target=write)
    thread.start()
    try:
        wait_until(lambda: shop.run(f"select 1 from {table} where v = 'open' limit 1"))
        yield
    finally:
        ended.set()
        thread.join()

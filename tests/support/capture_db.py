"""A PostgreSQL database to capture, and the comparison of its rows with those of a pipeline's tables."""

import os
import subprocess
import threading
import time
import uuid
from collections import Counter
from contextlib import closing, contextmanager
from datetime import time as time_of_day
from pathlib import Path

import psycopg2

from support.debezium.values import element, from_database, from_table

SCRIPTS = Path(__file__).parent / "shop"
KEYED_TABLES = """
    select nspname || '.' || relname
    from pg_class c join pg_namespace n on n.oid = relnamespace join pg_index on indrelid = c.oid and indisprimary
    where c.oid >= 16384 and relkind in ('r', 'p') and not relispartition order by 1"""
# Gives each column's name, the type beneath its domains and its array, and whether it has an array.
COLUMNS = """
    with recursive steps(place, name, type, is_array) as (
        select attnum, attname, atttypid, false from pg_attribute
        where attrelid = %s::regclass and attnum > 0 and not attisdropped
      union all
        select place, name, case when typtype = 'd' then typbasetype else typelem end, is_array or typtype <> 'd'
        from steps join pg_type t on t.oid = steps.type where typtype = 'd' or typoutput = 'array_out'::regproc)
    select name, typname, is_array from steps join pg_type t on t.oid = steps.type
    where typtype <> 'd' and typoutput <> 'array_out'::regproc order by place"""
# PostgreSQL's types in the words of support/debezium/values.py. Any other is compared as text.
KINDS = {"int2": "int", "int4": "int", "int8": "long", "oid": "long", "float4": "float", "float8": "double"}
KINDS |= {"bool": "boolean", "bytea": "binary"}
KINDS |= {name: name for name in ("numeric", "date", "timestamp", "timestamptz", "time", "uuid")}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {seconds} s"
        time.sleep(0.01)


class Shop:
    """A new database on a `peers.postgres_server`. The block's end drops it, and its slots."""

    def __init__(self, server, encoding="UTF8"):
        self.server, self.name = server, f"shop_{uuid.uuid4().hex[:8]}"
        self.uri = f"{server.uri.rpartition('/')[0]}/{self.name}"
        self.slot = f"slot_{self.name}"
        self._connection = None
        self._administer(f"create database {self.name} encoding '{encoding}' template template0")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._connection:
            self._connection.close()
        self._administer(
            f"select pg_terminate_backend(pid, 60000) from pg_stat_activity where datname = '{self.name}'",
            f"select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = '{self.name}'",
            f"drop database {self.name} with (force)",
        )

    def _administer(self, *statements):
        with closing(psycopg2.connect(self.server.uri)) as connection:
            connection.autocommit = True
            for statement in statements:
                connection.cursor().execute(statement)

    def source(self, **more):
        """A pipeline's `source`. In a keyword, `_` stands for `-`."""
        return {"postgres": self.uri, "slot": self.slot} | {key.replace("_", "-"): more[key] for key in more}

    def connect(self):
        """A connection of the caller's own, whose transactions last until it commits them."""
        return psycopg2.connect(self.uri, options="-c TimeZone=UTC -c DateStyle=ISO", client_encoding="UTF8")

    def run(self, sql, params=None):
        """Commits the statements as one transaction. Gives the last one's rows, or None if it is no query."""
        with self._cursor() as cursor:
            cursor.execute(sql, params)
            return cursor.fetchall() if cursor.description else None

    def _cursor(self):
        if self._connection:
            try:
                self._connection.cursor().execute("select")
            except psycopg2.Error:  # The server has restarted.
                self._connection.close()
        if not self._connection or self._connection.closed:
            self._connection = self.connect()
            self._connection.autocommit = True
        return self._connection.cursor()

    def play(self, name):
        """Runs shop/NAME.sql: "schema" makes and fills the tables, and "changes" has each kind of DDL."""
        psql = [self.server.programs / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", SCRIPTS / f"{name}.sql", self.uri]
        subprocess.run(psql, env=os.environ | {"PGCLIENTENCODING": "UTF8"}, stdout=subprocess.DEVNULL, check=True)

    @contextmanager
    def writing(self, rate=100):
        """Runs shop/load.sql `rate` times a second, also after a restart. The block begins after the first commit."""
        command = [self.server.programs / "pgbench", "-n", "-c2", f"-R{rate}", "-T86400", "--max-tries=5"]
        command += ["-f", SCRIPTS / "load.sql", self.uri]
        ended = threading.Event()

        def write():
            while not ended.wait(0.05):
                with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                    while process.poll() is None and not ended.wait(0.05):
                        pass
                    process.kill()

        balances = "select sum(abalance) from accounts"
        writers = "select 1 from pg_stat_activity where application_name = 'pgbench' and datname = current_database()"
        before, thread = self.run(balances), threading.Thread(target=write)
        thread.start()
        try:
            wait_until(lambda: self.run(balances) != before)
            yield
        finally:
            ended.set()
            thread.join()
        wait_until(lambda: not self.run(writers))

    def assert_equal(self, tables, *names, renames=None):
        """Compares the tables, or else all that have a primary key, with a `many_tables.Tables`.

        A column that only the lake has does not count, and one that it lacks is null. `renames` has the stored names
        of any columns.
        """
        names = names or [name for (name,) in self.run(KEYED_TABLES)]
        assert names
        faults = [fault for name in names if (fault := self._difference(name, tables.rows(name), renames or {}))]
        assert not faults, "\n".join(faults)

    def _difference(self, name, stored, renames):
        table = ".".join(map(quoted, name.split(".", 1)))
        kinds = {}
        for column, base, is_array in self.run(COLUMNS, [table]):
            kinds[column] = ("list<{}>" if is_array else "{}").format(KINDS.get(base, "string"))
        selected = ", ".join(as_text(quoted(column), kind) for column, kind in kinds.items())
        rows = self.run(f"select {selected} from {table}")
        wanted = Counter(hashable(list(map(from_database, kinds.values(), row))) for row in rows)
        found = Counter(
            hashable([as_stored(kind, row.get(renames.get(column, column))) for column, kind in kinds.items()])
            for row in stored
        )
        if wanted == found:
            return None
        missing, extra = list((wanted - found).elements()), list((found - wanted).elements())
        return f"{name} {list(kinds)} lacks {len(missing)}: {missing!r:.600}\n  and has {len(extra)}: {extra!r:.600}"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def as_text(value, kind):
    """`format` gives a type's own text, which a cast does not for char(n) and inet."""
    if element(kind):
        text = f"array(select {as_text('item', element(kind))} from (select unnest({value}) as item) items)"
    else:
        text = {"binary": "encode({}, 'hex')", "boolean": "{}::text"}.get(kind, "format('%s', {})").format(value)
    return f"case when num_nulls({value}) = 0 then {text} end"


def as_stored(kind, value):
    """Evens out how the two formats and their readers give a value."""
    match kind, value:
        case _, list() if element(kind):
            return [as_stored(element(kind), item) for item in value]
        case "uuid", bytes():
            return str(uuid.UUID(bytes=value))
        case "numeric", "NaN":
            return None
        case _, uuid.UUID() | time_of_day():
            value = str(value)
    return from_table(kind, value)


def hashable(value):
    return tuple(map(hashable, value)) if isinstance(value, list) else value

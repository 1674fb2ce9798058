"""The two source databases. Each gives its own rows as text, and its columns' kinds from its own catalog."""

import re
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2
import pymysql

import peers


class Database:
    """One connection, which commits each statement unless a transaction was begun."""

    def run(self, statement):
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def play(self, part):
        """Runs the statements under `-- == PART` in the script that both databases share, and then in its own."""
        for script in ("both", self.name):
            _, *pieces = re.split(r"^-- == (.+)\n", Path(__file__).with_name(f"{script}.sql").read_text(), flags=re.M)
            text = dict(zip(pieces[::2], pieces[1::2], strict=True)).get(part, "")
            for statement in re.sub(r"^--.*", "", text, flags=re.M).split(";\n"):
                if statement.strip():
                    self.run(statement)

    def close(self):
        self.connection.close()

    def tables(self):
        """The key, the columns' kinds and the rows of every table."""
        tables = {}
        for table, column, sql_type, in_key in self.run(self.COLUMNS):
            found = tables.setdefault(table, {"key": [], "columns": {}})
            found["columns"][column] = self.kind(sql_type)
            found["key"] += [column] * int(in_key)
        for table, found in tables.items():
            selected = ", ".join(self.as_text(*column) for column in found["columns"].items())
            rows = self.run(f"select {selected} from {table}")
            found["rows"] = [dict(zip(found["columns"], row, strict=True)) for row in rows]
        return tables

    def kind(self, sql_type):
        """A type in lakehand's words, or one of the kinds that values.py adds."""
        if sql_type.endswith("[]"):
            return f"list<{self.kind(sql_type[:-2])}>"
        for pattern, kind in self.KINDS:
            if match := re.fullmatch(pattern, sql_type):
                return match.expand(kind)
        raise LookupError(f"{sql_type} has no kind")


class Postgres(Database):
    name, schema = "postgres", "public"
    COLUMNS = """
        select relname, attname, format_type(atttypid, atttypmod), attnum = any(indkey)
        from pg_class join pg_attribute on attrelid = oid join pg_index on indrelid = oid and indisprimary
        where relnamespace = 'public'::regnamespace and attnum > 0 and not attisdropped order by relname, attnum"""
    KINDS = (
        (r"smallint|integer", "int"),
        (r"bigint", "long"),
        (r"real", "float"),
        (r"double precision", "double"),
        (r"boolean|date|numeric|hstore", r"\g<0>"),
        (r"numeric\((\d+),(\d+)\)", r"decimal(\1, \2)"),
        (r"timestamp(\(\d\))? without time zone", "timestamp"),
        (r"timestamp(\(\d\))? with time zone", "timestamptz"),
        (r"time(\(\d\))? without time zone", "time"),
        (r"bytea", "binary"),
        (r"jsonb", "json"),
        (r"text|character.*|uuid|mood", "string"),
    )

    @staticmethod
    def server():
        return peers.postgres(wal_level="logical", timezone="UTC")

    def __init__(self, uri):
        self.connection = psycopg2.connect(uri)
        self.connection.autocommit = True

    def as_text(self, column, kind):
        if kind == "binary":
            return f"""encode("{column}", 'hex')"""
        if kind == "hstore":
            return f'hstore_to_json("{column}")::text'
        return f'"{column}"::text[]' if kind.startswith("list") else f'"{column}"::text'

    def forget_reader(self):
        """Drops the slot, once the server has noticed that its reader is dead."""
        self.run("select pg_terminate_backend(active_pid, 60000) from pg_replication_slots where active")
        self.run("select pg_drop_replication_slot(slot_name) from pg_replication_slots")


class MySql(Database):
    name, schema = "mysql", "shop"
    COLUMNS = """
        select table_name, column_name, column_type, column_key = 'PRI' from information_schema.columns
        where table_schema = 'shop' order by table_name, ordinal_position"""
    KINDS = (
        (r"int|smallint|tinyint.*|year", "int"),
        (r"bigint|int unsigned", "long"),
        (r"bigint unsigned", "unsigned"),
        (r"float|double|date|json", r"\g<0>"),
        (r"decimal\((\d+),(\d+)\)", r"decimal(\1, \2)"),
        (r"datetime(\(\d\))?", "timestamp"),
        (r"timestamp(\(\d\))?", "timestamptz"),
        (r"time(\(\d\))?", "time"),
        (r"(var)?binary.*|.*blob", "binary"),
        (r"(var)?char.*|.*text|enum.*|set.*", "string"),
    )
    server = staticmethod(peers.mysql)

    def __init__(self, uri):
        at = urlsplit(uri)
        self.connection = pymysql.connect(
            host=at.hostname, port=at.port, user=at.username, password=at.password, database="shop", autocommit=True
        )

    def as_text(self, column, kind):
        return f"hex(`{column}`)" if kind == "binary" else f"cast(`{column}` as char)"

    def forget_reader(self):
        """Drops the binary log so far, as its expiry would."""
        self.run("flush binary logs")
        self.run(f"purge binary logs to '{self.run('show binary logs')[-1][0]}'")


DATABASES = {"postgres": Postgres, "mysql": MySql}

"""Each writing command, set up so that it has work to do, and what outside readers see of that work.

A chore lives in the program's folder or, given a bucket, on S3 with only its catalogs on disk.
"""

import json
import re
import shutil
from collections import Counter

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import NoSuchTableError

from support.catalogs import ROW, Lake, configure
from support.cdc import Feed, by_key, day_of, hudi_rs, model, random_changes
from support.iceberg_files import in_order

# What a killed run may leave beside the tables' files. No reader looks at it.
LITTER = re.compile(r"\.lakehand-(draft|probe)")


class Chore:
    words = ()

    def __init__(self, lakehand, bucket=None):
        self.lakehand, self.bucket, self.folder = lakehand, bucket, lakehand.folder
        self.lakes = []
        lakehand.env |= bucket.env if bucket else {}
        self.prepare()
        self.old = self.see()
        self.saved_paths = {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}
        self.saved_objects = {name: (tag, bucket.get(name)) for name, tag in self.etags().items()}
        lakehand(*self.words)
        self.new, self.new_files = self.see(), self.files()
        assert self.new != self.old
        self.reset()

    def prepare(self):
        raise NotImplementedError

    def see(self):
        """What outside readers find, in parts that each change with one commit."""
        raise NotImplementedError

    def files(self):
        """As much about the stored files as is the same after every run."""
        return None

    def uri(self, path):
        return self.bucket.uri(path) if self.bucket else f"{self.folder}/{path}"

    def names_in(self, path):
        top = self.folder / path
        on_disk = (str(file.relative_to(top)) for file in top.rglob("*") if file.is_file())
        return sorted(name for name in (self.bucket.files(path) if self.bucket else on_disk) if not LITTER.search(name))

    def lake(self, name):
        lake = Lake(self.folder, name)
        if self.bucket:
            lake.settings["warehouse"] = self.uri(name)
            lake.catalog.engine.dispose()
            lake.catalog = SqlCatalog(name, **lake.settings, **self.bucket.properties)
        self.lakes.append(lake)
        configure(self.lakehand, *self.lakes)
        return lake

    def rows(self, lake, table):
        try:
            return in_order(lake.rows(table))
        except NoSuchTableError:
            return None
        finally:
            lake.catalog.engine.dispose()  # `reset` rewrites the file, which an open connection would not notice

    def etags(self):
        if not self.bucket:
            return {}
        prefix = self.bucket.key() + "/"
        listed = self.bucket.client.list_objects_v2(Bucket=self.bucket.name, Prefix=prefix)
        assert not listed["IsTruncated"]
        items = listed.get("Contents", [])
        return {item["Key"].removeprefix(prefix): item["ETag"] for item in items if not item["Key"].endswith("/")}

    def reset(self):
        """Puts back the state before the run. Files that are as they were keep their times."""
        for path in sorted(set(self.folder.rglob("*")) - set(self.saved_paths), reverse=True):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for path, content in sorted(self.saved_paths.items()):
            if content is False:
                path.mkdir(exist_ok=True)
            elif not path.exists() or path.read_bytes() != content:
                path.write_bytes(content)
        etags = self.etags()
        for name in etags.keys() - self.saved_objects.keys():
            self.bucket.client.delete_object(Bucket=self.bucket.name, Key=self.bucket.key(name))
        for name, (tag, content) in self.saved_objects.items():
            if etags.get(name) != tag:
                self.bucket.put(name, content)

    def check_whole(self):
        """Asserts that each part is old or new. Says whether they are all "old", all "new", or "between"."""
        seen = self.see()
        for part in seen.keys() | self.old.keys() | self.new.keys():
            assert seen.get(part) in (self.old.get(part), self.new.get(part)), f"{part} is neither old nor new"
        return "old" if seen == self.old else "new" if seen == self.new else "between"

    def check_rerun(self):
        self.lakehand(*self.words)
        assert self.see() == self.new
        assert self.files() == self.new_files

    def let_leases_lapse(self):
        pass


class Pipeline(Chore):
    """Ingests two files and cleans, then writes one silver day and drops another."""

    words = ("cdc", "run", "orders", "--date", "2025-02-13")
    changes = random_changes(7, 120, days=(10, 11, 12), nested=False)[60:]

    def prepare(self):
        feed = Feed(
            self.lakehand,
            source={"location": self.uri("raw")},
            bronze={"location": self.uri("bronze"), "keep-versions": 1},
            silver={"location": self.uri("silver"), "retain": "1d"},
        )

        def arrive(changes):
            path = feed.write(changes)
            if self.bucket:
                self.bucket.put(f"raw/{path.name}", path.read_bytes())

        arrive(self.changes[:20])
        for day in (11, 12):
            feed.run("run", "--date", f"2025-02-{day}")
        arrive(self.changes[20:40])
        arrive(self.changes[40:])

    def read(self, table):
        return hudi_rs(self.uri(table), self.bucket.endpoint if self.bucket else None)

    def see(self):
        silver = self.read("silver")
        days = {day: by_key(row for row in silver if day_of(row) == day) for day in set(map(day_of, silver))}
        return {"bronze": by_key(self.read("bronze"))} | days

    def files(self):
        names = (f"{table}/{name}" for table in ("bronze", "silver") for name in self.names_in(table))
        return Counter(name.rpartition("/")[0] for name in names if re.match(r"\w+/year=.*\.parquet$", name))

    def check_rerun(self):
        super().check_rerun()
        assert self.new["bronze"] == self.new[2025, 2, 13] == model(self.changes)
        assert self.old.keys() - self.new.keys() == {(2025, 2, 11)}

    def let_leases_lapse(self):
        for name in (f"{table}/.hoodie/.lakehand/lease.json" for table in ("bronze", "silver")):
            lease = json.loads(self.bucket.get(name))
            if lease["owner"]:
                self.bucket.put(name, json.dumps(lease | {"expires_at_ms": lease["expires_at_ms"] - 60_000}))


class Copy(Chore):
    """Updates a copy whose source has been overwritten and has expired its snapshots, and prunes."""

    words = ("copy", "lake:sales.orders", "backup:sales.orders", "--prune")

    def prepare(self):
        table = self.lake("lake").create("sales.orders", appends=2)
        self.backup = self.lake("backup")
        self.lakehand(*self.words)
        table.overwrite(ROW)
        expired = [snapshot.snapshot_id for snapshot in table.snapshots()[:-1]]
        table.maintenance.expire_snapshots().by_ids(expired).commit()
        for _ in range(2):
            table.append(ROW)

    def see(self):
        return {"copy": self.rows(self.backup, "sales.orders")}

    def files(self):
        return self.names_in("backup" if self.bucket else "backup/warehouse")


class Inventory(Chore):
    """Records a new snapshot and a new table."""

    words = ("inventory", "lake:sales.*", "--into", "lake:ops")

    def prepare(self):
        self.home = self.lake("lake")
        orders = self.home.create("sales.orders")
        self.lakehand(*self.words)
        orders.append(ROW)
        self.home.create("sales.customers")

    def see(self):
        tables = ("ops.iceberg_snapshot_inventory", "ops.iceberg_inventory_state")
        return {table: self.rows(self.home, table) for table in tables}


class Migrate(Chore):
    tables = ("sales.a", "sales.b", "sales.c")

    def prepare(self):
        self.words = ("migrate", "old:sales.*", "--into", "new", "--drop-source", "--receipt", self.uri("run/receipt"))
        self.source, self.target = self.lake("old"), self.lake("new")
        for table in self.tables:
            self.source.create(table)

    def see(self):
        seen = {(lake.name, table): self.rows(lake, table) for lake in self.lakes for table in self.tables}
        assert all(seen["old", table] or seen["new", table] for table in self.tables), "a table is in neither catalog"
        assert self.names_in("run") or not any(seen["new", table] for table in self.tables), "there is no receipt"
        return seen

    def files(self):
        return json.loads(self.bucket.get("run/receipt") if self.bucket else (self.folder / "run/receipt").read_text())


class Sync(Chore):
    """Moves two mirrors and makes a third."""

    words = ("sync", "lake:sales.*", "--into", "mirror")

    def prepare(self):
        source, self.mirror = self.lake("lake"), self.lake("mirror")
        tables = [source.create(name) for name in ("sales.a", "sales.b")]
        self.lakehand(*self.words)
        for table in tables:
            table.append(ROW)
        source.create("sales.c")

    def see(self):
        return {table: self.rows(self.mirror, table) for table in ("sales.a", "sales.b", "sales.c")}

    def files(self):
        return sorted(self.mirror.sql("SELECT * FROM iceberg_namespace_properties"))  # the mirrors' marks


CHORES = (Pipeline, Copy, Inventory, Migrate, Sync)

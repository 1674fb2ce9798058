"""A pipeline that stands for many tables, and other engines' reads of them."""

import json
import re
from contextlib import ExitStack
from functools import cache
from urllib.parse import unquote

import peers
from support.catalogs import Lake, configure
from support.cdc import DAY_COLUMNS, hudi_rs
from support.watch import Watch

_UNTIL_EXIT = ExitStack()


@cache
def _duckdb():
    """Loading its extensions takes longer than most reads."""
    return _UNTIL_EXIT.enter_context(peers.duckdb())


def folded(name):
    """What {schema} or {table} stands for in a target."""
    return re.sub(r"^(?=\d)|\W", "_", name).lower()


class Tables:
    """The pipeline `shop`. `target` is "iceberg" or "hudi", and `_` in a keyword stands for `-`.

    Its source's location is ./raw unless `source` has one. The tables are lake:bronze.{table}, or ./bronze/{table}
    without partitions. With silver=True, or with silver's settings, there are silver tables too.
    """

    def __init__(self, lakehand, source, target="iceberg", **settings):
        self.lakehand, self.target, self.lake = lakehand, target, Lake(lakehand.folder, "lake")
        self.raw = lakehand.folder / "raw"
        self.source, self.settings = {"location": "./raw"} | source, settings
        self.printed, self.warnings, self.stderr = None, "", ""
        self.more = {}  # Other sections of lakehand.yaml, for the next `configure`.
        self.configure()

    def configure(self, source=None, **settings):
        """Lays these over what the constructor was given, and forgets earlier calls. None takes a setting away."""
        entry = {name.replace("_", "-"): value for name, value in (self.settings | settings).items()}
        bronze, silver = entry.pop("bronze", None) or {}, entry.pop("silver", None)
        entry |= {"table-format": self.target, "source": self.source | (source or {})}
        entry["bronze"] = self._place("bronze") | ({"partition": "none"} if self.target == "hudi" else {}) | bronze
        if silver:
            silver = {} if silver is True else silver
            entry["silver"] = silver if silver.get("mode") == "tag" else self._place("silver") | silver
        self.entry = entry
        configure(self.lakehand, self.lake, pipelines={"shop": entry}, **self.more)

    def _place(self, tier):
        return {"location": f"./{tier}/{{table}}"} if self.target == "hudi" else {"table": f"lake:{tier}.{{table}}"}

    def run(self, step, *words, table=None, code=0, **options):
        """The results of `cdc STEP`, by "shop" and by names like "public.orders". `table` may be a pattern."""
        run = self.lakehand("--json", "cdc", step, f"shop/{table}" if table else "shop", *words, code=code, **options)
        self.printed, self.stderr = run.json, " ".join(run.stderr.split())
        self.warnings = "\n".join(self.printed["warnings"])
        return results_of(self.printed)

    def start(self, step, *words, **options):
        return self.lakehand.start("cdc", step, "shop", *words, **options)

    def watch(self):
        return Watch(self.lakehand, "cdc", "run", "shop")

    def place_of(self, name, tier="bronze"):
        """A table's folder in Hudi, or its name within the catalog `lake`."""
        schema, table = name.split(".", 1) if "." in name else ("", name)
        settings = self.entry[tier] | (self.entry.get("tables") or {}).get(name, {}).get(tier, {})
        place = settings["location" if self.target == "hudi" else "table"]
        place = place.replace("{schema}", folded(schema)).replace("{table}", folded(table))
        return self.lakehand.folder / place if self.target == "hudi" else place.removeprefix("lake:")

    def rows(self, name, tier="bronze"):
        """A table's rows as DuckDB or hudi-rs reads them, without the columns that lakehand and Hudi add to bronze."""
        place = self.place_of(name, tier)
        if self.target == "hudi":
            rows = hudi_rs(place)
        else:
            assert self.lake.pointer(place), f"there is no table {place}"
            rows = _duckdb().execute("FROM iceberg_scan(?)", [self.lake.pointer(place)]).to_arrow_table().to_pylist()
        has_days = self.target == "hudi" and tier == "bronze" and self.entry[tier]["partition"] != "none"

        def is_added(column):
            return column.startswith(("_source_", "_hoodie_")) or (has_days and column in DAY_COLUMNS)

        return [{column: value for column, value in row.items() if not is_added(column)} for row in rows]

    def checkpoint(self):
        return json.loads((self.raw / "_lakehand/checkpoint.json").read_text())

    def files(self, name):
        """The paths of a table's captured files, sorted, whether or not they count."""
        return sorted(path for path in self.raw.glob("*/[0-9]*.parquet") if unquote(path.parent.name) == name)


def results_of(report):
    """The results in the JSON of a run, or of a pass of a watch, as `Tables.run` gives them."""
    return {result["name"].removeprefix("shop/"): result for result in report.get("pipelines", [])}


def put_rows(tables, name, *rows):
    """Adds a file of JSON lines to raw/SCHEMA/TABLE. It appears whole, so a watch may be running."""
    folder = tables.raw.joinpath(*name.rsplit(".", 1))
    folder.mkdir(parents=True, exist_ok=True)
    (draft := folder / ".draft").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return draft.rename(folder / f"{len(list(folder.iterdir())):04d}.jsonl")

"""Ingests a capture phase by phase, and compares each table with its database."""

import json
import re
import shutil
from collections import Counter

from support.catalogs import Lake
from support.cdc import DAY_COLUMNS, hudi_rs
from support.debezium.capture import PHASES
from support.debezium.expected import GAPS, PIPELINES, ROWS, STOPS, WARNINGS, Case
from support.debezium.forms import FORMS
from support.debezium.values import DECIMALS, UNRECOGNISABLE, as_sent, declaration, from_database, from_table
from support.iceberg_cdc import PROPERTIES


def findings(lakehand, capture, form, targets):
    """A line for each thing that went otherwise than expected.py says. A pipeline is left at its first such phase."""
    phases = {name: capture.phase(name) for name in PHASES}
    tables = [table for table in phases["load"]["tables"] if table != "signals"]
    lake = Lake(lakehand.folder, "lake")
    pipelines = [
        Pipeline(lakehand, lake, capture, form, target, name, **({"table": name} | PIPELINES.get(name, {})))
        for target in targets
        for name in (dict.fromkeys([*tables, *PIPELINES]) if FORMS[form].deletes else ["accounts"])
        if PIPELINES.get(name, {}).get("table", name) in tables
    ]
    found, before = [], None
    for phase, content in phases.items():
        files = [file for file in content["files"] if file.startswith(f"{form}/")]
        for file in files:
            (lakehand.folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(capture.folder / "files" / file, lakehand.folder / file)
        topics = {file.split("/")[1] for file in files}
        for pipeline in list(pipelines):
            truth = content["tables"][pipeline.table]
            if pipeline.topic not in topics and truth == before["tables"][pipeline.table]:
                continue
            if faults := pipeline.faults(phase, truth, files):
                found += [f"{pipeline.name} in {pipeline.case.target}, after {phase}: {fault}" for fault in faults]
                pipelines.remove(pipeline)
        before = content
    return found


class Pipeline:
    def __init__(self, lakehand, lake, capture, form, target, name, table, source=None, settings=None, declares=True):
        self.lakehand, self.name, self.table, self.settings = lakehand, name, table, settings or {}
        self.case = Case(capture.database, FORMS[form], capture.settings, target)
        self.declares, self.declared, self.topic = declares, {}, capture.topic(table)
        self.lake, self.bronze = lake, lakehand.folder / "bronze" / form / name
        self.entry = f"{target}_{form}.{name}".replace("-", "_")
        self.source = {"location": f"./{form}/{self.topic}", "format": "debezium", "on-reload": "replace"}
        self.source = {key: value for key, value in (self.source | (source or {})).items() if value}

    def faults(self, phase, truth, files):
        self.configure(truth)
        run = self.lakehand("cdc", "ingest", self.name, code=None)
        said = run.stderr
        for stop in self.own(STOPS):
            if stop.phase != phase:
                continue
            if run.code == 0 or not all(word in said for word in stop.words):
                return [f"no error says {stop.words}; exit {run.code}: {said}"]
            self.source |= stop.source
            self.declared |= stop.declare
            self.configure(truth)
            run = self.lakehand("cdc", stop.command, self.name, code=None)
            said = run.stderr
        if run.code != 0:
            return [f"exit {run.code}: {said}"]

        warnings, gaps = ([loss for loss in self.own(known) if loss.lasts(phase)] for known in (WARNINGS, GAPS))
        differences = self.differences(truth)
        excused = {part for loss in warnings + gaps for part in loss.parts}
        faults = [f"{part} {how}" for part, how in differences.items() if part not in excused]
        for warning in warnings:
            spoken = any(all(word in line for word in warning.words) for line in said.splitlines())
            if warning.since == phase and not spoken:
                faults.append(f"no warning says {warning.words}: {said}")
        for gap in gaps:
            if gap.since == phase and not differences.keys() & gap.parts:
                faults.append(f"there is no gap in {gap.parts}, so it should not be listed")
        # People stop reading warnings that have no cause.
        if self.case.form.schema and not self.own(WARNINGS):
            lines = [line for line in said.splitlines() if "warning" in line and not self.is_of_silence(line, files)]
            faults += [f"a warning without cause: {line}" for line in lines]
        return faults

    def is_of_silence(self, warning, files):
        """Whether it names a Kafka partition that did deliver nothing, which a reader cannot tell from a late one."""
        named = re.search(r"Kafka partition (\d+) has delivered no row", warning)
        return named is not None and not any(f"/{self.topic}/partition={named[1]}/" in file for file in files)

    def own(self, expectations):
        return [one for one in expectations if one.pipeline == self.name and one.when(self.case)]

    def stored_name(self, column):
        return self.source.get("rename", {}).get(column, column)

    def kinds(self, truth):
        return {self.stored_name(name): as_sent(kind, self.case.settings) for name, kind in truth["columns"].items()}

    def configure(self, truth):
        source, families = dict(self.source), ()
        if self.case.has("decimal.handling.mode=string"):
            families = DECIMALS
        if self.declares and not self.case.form.schema:
            families = UNRECOGNISABLE
        types = {name: declaration(kind, families) for name, kind in self.kinds(truth).items()} | self.declared
        if columns := [{"name": name, "type": declared} for name, declared in types.items() if declared]:
            source["columns"] = columns
        key = [self.stored_name(column) for column in truth["key"]]
        pipeline = {"source": source, "key": key, "bronze": {"location": str(self.bronze)}} | self.settings
        if self.case.target != "hudi":
            bronze = {"table": f"lake:{self.entry}", "properties": PROPERTIES[self.case.target]}
            pipeline |= {"table-format": "iceberg", "bronze": bronze}
        settings = {"catalog": {"lake": self.lake.settings}, "pipelines": {self.name: pipeline}}
        self.lakehand.configure(json.dumps(settings, indent=1))

    def rows(self):
        return hudi_rs(self.bronze) if self.case.target == "hudi" else self.lake.rows(self.entry)

    def differences(self, truth):
        rows = [{column: value for column, value in row.items() if is_data(column)} for row in self.rows()]
        return differences(truth, self.kinds(truth), [self.stored_name(column) for column in truth["key"]], rows)


def differences(truth, kinds, key_columns, rows):
    """An example for each column that differs, and under ROWS the keys that only the table has.

    `kinds` has the kind of each of the database's columns, under the name that the table's `rows` give it.
    """
    wanted = [
        {column: from_database(kind, text) for (column, kind), text in zip(kinds.items(), row.values(), strict=True)}
        for row in truth["rows"]
    ]
    stored = [{column: from_table(kinds.get(column, ""), value) for column, value in row.items()} for row in rows]

    def key_of(row):
        return tuple(row.get(column) for column in key_columns)

    found = {}
    if twice := [key for key, count in Counter(map(key_of, stored)).items() if count > 1]:
        found["keys"] = f"occur twice: {twice}"
    wanted, stored = ({key_of(row): row for row in rows} for rows in (wanted, stored))
    if missing := wanted.keys() - stored.keys():
        found["rows of the database"] = f"are missing: {missing!r:.200}"
    if extra := stored.keys() - wanted.keys():
        found[ROWS] = f"are still there: {extra!r:.200}"
    for key in wanted.keys() & stored.keys():
        for column in wanted[key].keys() | stored[key].keys():
            if (has := stored[key].get(column)) != (should := wanted[key].get(column)):
                found[column] = f"of {key} is {has!r:.80}, not {should!r:.80}"
    return found


def is_data(column):
    return column not in (*DAY_COLUMNS, "_source_time", "_source_position") and not column.startswith("_hoodie_")

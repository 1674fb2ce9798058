"""What Spark reads from each snapshot of a table."""

import os
import pickle
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random

import pyarrow as pa
from pyspark.sql.pandas.types import to_arrow_schema

import peers
from support.spark_tables.conditions import random_condition
from support.spark_tables.random_table import RandomTable

# The tables are tiny, so Spark would spend most of its time on planning and on compiling code.
SETTINGS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.optimizer.runtime.rowLevelOperationGroupFilter.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.iceberg.executor-cache.enabled": "false",
    "spark.sql.iceberg.locality.enabled": "false",
    "spark.sql.sources.partitionOverwriteMode": "dynamic",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
}


@dataclass
class Read:
    ref: str | None  # a snapshot's id, or None for the current rows in the current schema
    operation: str | None
    schema: dict
    rows: pa.Table
    matches: dict[str, list[bool]]  # For each text of --where, whether each row meets it.

    @property
    def as_of(self):
        return ["--as-of", self.ref] if self.ref else []


@dataclass
class History:
    location: str
    metadata: dict
    log: list[str]
    reads: list[Read]  # The oldest comes first, and the current one last.


def start_spark(warehouse):
    """`lake` has its tables in `warehouse`. `memory` can reach no file but those that are put into the JVM."""
    catalogs = {
        "lake": {"type": "hadoop", "warehouse": str(warehouse)},
        "memory": {"catalog-impl": "org.apache.iceberg.inmemory.InMemoryCatalog"},
    }
    return peers.spark(conf=SETTINGS, catalogs=catalogs)


def versions_of(metadata):
    """The id, operation and schema of each snapshot, and then those of the current version."""
    schemas = {schema.get("schema-id"): schema for schema in metadata.get("schemas", [])}
    current = schemas.get(metadata.get("current-schema-id")) or metadata["schema"]
    snapshots = sorted(metadata.get("snapshots", []), key=lambda snapshot: snapshot["timestamp-ms"])
    return [
        *(
            (str(s["snapshot-id"]), s["summary"]["operation"], schemas.get(s.get("schema-id"), current))
            for s in snapshots
        ),
        (None, None, current),
    ]


def spark_rows(spark, table, ref, conditions=()):
    """The rows, and for each condition whether they meet it. Spark prunes no file, so its pruning cannot be wrong."""
    extra = "".join(f", coalesce({text}, false) AS `condition {number}`" for number, text in enumerate(conditions))
    frame = spark.sql(f"SELECT * {extra} FROM {table} {f'VERSION AS OF {ref}' if ref else ''}")
    batches = frame._collect_as_arrow()
    rows = pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()
    count = rows.num_columns - len(conditions)
    return rows.select(range(count)), [column.to_pylist() for column in rows.columns[count:]]


def build(spark, recipe, folder):
    table, random = RandomTable(spark, recipe, folder), Random(recipe.seed)
    try:
        table.build()
        metadata, favoured, reads = table.metadata(), table.source_ids(), []
        for ref, operation, schema in versions_of(metadata):
            conditions = [random_condition(random, schema, favoured) for _ in range(recipe.conditions)]
            rows, matches = spark_rows(spark, table.name, ref, [condition.spark for condition in conditions])
            texts = [condition.where for condition in conditions]
            reads.append(Read(ref, operation, schema, rows, dict(zip(texts, matches, strict=True))))
    except Exception as error:
        error.add_note("\n".join(["--- the table's steps ---", *table.log]))
        raise
    return History(metadata["location"], metadata, table.log, reads)


def captures(scratch):
    """The folder for tables and reads. Under $LAKEHAND_CAPTURES they are kept, and a later run needs no Spark."""
    folder = Path(os.environ.get("LAKEHAND_CAPTURES", scratch)).absolute() / "spark-tables"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def kept(file, make):
    if not file.exists():
        file.write_bytes(pickle.dumps(make()))
    return pickle.loads(file.read_bytes())


def history_of(recipe, folder, get_spark):
    def make():
        for leftover in (folder / "db" / recipe.name, folder / "input" / recipe.name):
            shutil.rmtree(leftover, ignore_errors=True)
        (inputs := folder / "input" / recipe.name).mkdir(parents=True)
        return build(get_spark(), recipe, inputs)

    return kept(folder / f"{recipe.name}.pickle", make)

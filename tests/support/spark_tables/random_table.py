"""A table that Spark changes at random. Iceberg's Java API does what Spark's SQL has no words for."""

import json
from dataclasses import dataclass
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq

from support.spark_tables.columns import columns_of, single_values
from support.spark_tables.conditions import literal
from support.spark_tables.values import (
    NESTED,
    PRIMITIVES,
    RandomTypes,
    arrow_type,
    precision_and_scale,
    random_value,
    values_of,
)

TIMES = ("date", "timestamp", "timestamptz")
# The kinds of column to which each transform applies.
TRANSFORMS = {
    "identity": ("boolean", "int", "long", "float", "double", "decimal", "string", "binary", *TIMES),
    "bucket[3]": ("int", "long", "decimal", "string", "binary", *TIMES),
    "truncate[2]": ("string", "binary"),
    "truncate[10]": ("int", "long", "decimal"),
    "year": TIMES,
    "month": TIMES,
    "day": TIMES,
    "hour": TIMES[1:],
    "void": ("int", "string"),
}
EQUALITY_KINDS = ("boolean", "int", "long", "decimal", "string", *TIMES)
WRITES = ("insert", "merge", "update", "delete", "overwrite", "compact", "equality_delete", "upsert")
ALTERATIONS = ("add", "drop", "add_again", "rename", "swap_names", "move", "promote", "promote")


@dataclass(frozen=True)
class Recipe:
    seed: int
    formats: tuple[str, ...]  # Each write takes one of these.
    modes: tuple[str, ...]  # Each write takes one of these, too.
    versions: tuple[int, ...]  # The table starts in the first, and is upgraded to the last halfway.
    transforms: tuple[str, ...]  # Each becomes a partition field at some point.
    writes: tuple[str, ...] = WRITES
    imported: bool = False  # The first files are plain ones of the first format, with no field ids.
    rows: int = 16  # of each insert
    conditions: int = 3  # for each snapshot

    @property
    def name(self):
        versions = "".join(map(str, self.versions))
        return "_".join([*self.formats, f"v{versions}", *["imported"] * self.imported, str(self.seed)])


def any_recipe(seed):
    random, imported = Random(seed), seed % 6 == 0
    # The steps for equality deletes read rows with Java's generic reader, which takes no name mapping.
    writes = [write for write in WRITES if not imported or write not in ("equality_delete", "upsert")]
    return Recipe(
        seed,
        formats=random.choice([("parquet",), ("parquet",), ("orc",), ("avro",), ("parquet", "orc", "avro")]),
        modes=random.choice([("copy-on-write",), ("merge-on-read",), ("copy-on-write", "merge-on-read")]),
        versions=random.choice([(2,), (3,), (2, 3)]),
        transforms=tuple(random.sample(sorted(TRANSFORMS), 3)),
        writes=(*writes, *random.sample(writes, 3)),
        imported=imported,
        rows=6000 if seed % 10 == 1 else 24,
        conditions=12,
    )


class RandomTable:
    """`build` makes the table `lake.db.NAME`. It keeps its input files in `folder`, and its steps in `log`."""

    def __init__(self, spark, recipe, folder):
        self.spark, self.recipe, self.folder = spark, recipe, folder
        self.name, self.random, self.log = f"lake.db.{recipe.name}", Random(recipe.seed), []
        self.iceberg = spark._jvm.org.apache.iceberg
        self.types = RandomTypes(self.random, PRIMITIVES, plain_names=recipe.imported)
        self.next_id = 0
        self.equality_ids = set()

    def build(self):
        recipe, random = self.recipe, self.random
        self.create()
        writes = random.sample(recipe.writes, len(recipe.writes))
        alterations = [*random.sample(ALTERATIONS, len(ALTERATIONS)), *random.sample(ALTERATIONS, len(ALTERATIONS))]
        if recipe.imported:  # Giving a name to another column would change what the imported files hold for both.
            alterations = [alteration for alteration in alterations if alteration not in ("swap_names", "add_again")]
        for number, write in enumerate(writes):
            if number == len(writes) // 2:
                self.set({"format-version": recipe.versions[-1]})
            for index, transform in enumerate(recipe.transforms):
                if number == index * len(writes) // len(recipe.transforms):
                    self.partition_by(transform)
            for alteration in alterations[number :: len(writes)]:
                getattr(self, alteration)()
            mode = random.choice(recipe.modes)
            modes = {f"write.{operation}.mode": mode for operation in ("delete", "update", "merge")}
            self.set(modes | {"write.format.default": random.choice(recipe.formats)})
            getattr(self, write)()
        self.promote()  # No snapshot has the last schema.
        self.rename()
        self.add()
        self.drop_used()

    # What the table is now

    def java(self):
        return self.iceberg.spark.Spark3Util.loadIcebergTable(self.spark._jsparkSession, self.name)

    def metadata(self):
        return json.loads(self.iceberg.TableMetadataParser.toJson(self.java().operations().current()))

    def schema(self):
        return json.loads(self.iceberg.SchemaParser.toJson(self.java().schema()))

    def partition_fields(self):
        return json.loads(self.iceberg.PartitionSpecParser.toJson(self.java().spec()))["fields"]

    def source_ids(self):
        return {field["source-id"] for spec in self.metadata()["partition-specs"] for field in spec["fields"]}

    def members(self):
        """The columns that may be renamed, moved or dropped."""
        return [column for column in columns_of(self.schema()) if column.is_member and column.path != ("id",)]

    # Helpers of the steps

    def sql(self, statement):
        self.log.append(statement)
        self.spark.sql(statement)

    def alter(self, clause):
        self.sql(f"ALTER TABLE {self.name} {clause}")

    def set(self, properties):
        self.alter("SET TBLPROPERTIES (" + ", ".join(f"'{key}' = '{value}'" for key, value in properties.items()) + ")")

    def array(self, type_, items):
        array = self.spark.sparkContext._gateway.new_array(type_, len(items))
        for index, item in enumerate(items):
            array[index] = item
        return array

    def java_type(self, type_):
        schema = {"type": "struct", "fields": [{"id": 0, "name": "it", "required": False, "type": type_}]}
        return self.iceberg.SchemaParser.fromJson(json.dumps(schema)).findType("it")

    def new_ids(self, count):
        self.next_id += count
        return list(range(self.next_id - count, self.next_id))

    def some_ids(self):
        return f"id % {self.random.choice([4, 5, 7])} = {self.random.randrange(4)}"

    def stage(self, ids, copies=0):
        """Makes the view `staged`, with a random row for each id. The first `copies` rows are there twice."""
        schema, path = self.schema(), self.folder / f"{len(self.log)}.parquet"
        rows = [random_value(self.random, schema, required=True) | {"id": id_} for id_ in ids]
        pq.write_table(pa.Table.from_pylist(rows + rows[:copies], pa.schema(arrow_type(schema))), path)
        self.spark.read.schema(self.spark.table(self.name).schema).parquet(str(path)).createOrReplaceTempView("staged")

    # The start

    def create(self):
        self.sql(f"CREATE TABLE {self.name} (id bigint NOT NULL) USING iceberg")
        self.set(
            {
                "format-version": self.recipe.versions[0],
                "write.format.default": self.recipe.formats[0],
                "write.delete.granularity": self.random.choice(["file", "partition"]),
                "write.parquet.compression-codec": self.random.choice(["zstd", "snappy", "gzip"]),
                "write.distribution-mode": "none",
                "write.spark.fanout.enabled": "true",
                "commit.manifest.min-count-to-merge": 4,
                # Even a small file gets several row groups.
                "write.parquet.row-group-size-bytes": self.recipe.rows * 50,
                "write.parquet.row-group-check-min-record-count": 4,
            }
        )
        if (
            self.recipe.imported
        ):  # A plain file has no UUID or fixed bytes, and ORC has no timestamp that Iceberg takes.
            lacking = ("uuid", "fixed[3]", *(TIMES[1:] if self.recipe.formats[0] == "orc" else ()))
            self.types.primitives = [type_ for type_ in PRIMITIVES if type_ not in lacking]
        update = self.java().updateSchema()
        for type_ in [*self.types.primitives, *map(self.types.nested, NESTED)]:
            update.addColumn(None, self.types.name(), self.java_type(type_))
        update.commit()
        if self.recipe.imported and self.recipe.formats[0] != "avro":
            self.add_files()
        else:
            self.insert()
        if self.recipe.seed % 2:
            self.alter("SET IDENTIFIER FIELDS id")

    def add_files(self):
        """The files lack the partition column, whose values are in the names of their folders."""
        [column] = [column for column in self.members() if len(column.path) == 1 and column.type == "int"]
        self.alter(f"ADD PARTITION FIELD {column.quoted()}")
        self.stage(self.new_ids(self.recipe.rows))
        format_, path = self.recipe.formats[0], self.folder / "plain"
        self.spark.table("staged").write.partitionBy(column.dotted).format(format_).save(str(path))
        self.sql(f"CALL lake.system.add_files('db.{self.recipe.name}', '`{format_}`.`{path}`')")

    # Changes of the schema and of the partitioning

    def add(self):
        structs = [column.path for column in columns_of(self.schema()) if column.kind == "struct"]
        path = (*self.random.choice([(), self.random.choice(structs)]), self.types.name())
        type_, default = self.types.any(), None
        # Iceberg's ORC reader refuses defaults.
        if self.metadata()["format-version"] == 3 and "orc" not in self.recipe.formats and self.random.random() < 0.7:
            type_ = self.random.choice(["int", "long", "double", "string", "decimal(7, 2)", *TIMES])
            value = self.random.choice(values_of(type_)[1:-4])
            value = value.isoformat() if type_ in TIMES else str(value) if type_.startswith("decimal") else value
            field = {"id": 1, "name": "it", "required": False, "type": type_, "initial-default": value}
            parsed = self.iceberg.SchemaParser.fromJson(json.dumps({"type": "struct", "fields": [field]}))
            default = parsed.findField("it").initialDefaultLiteral()
        self.log.append(f"add {path} {type_} default {default}")
        parent = ".".join(path[:-1]) or None
        self.java().updateSchema().addColumn(parent, path[-1], self.java_type(type_), None, default).commit()

    def drop(self):
        """Each struct keeps its oldest member, without which Spark cannot tell whether the struct is null."""
        members, kept = self.members(), self.source_ids() | self.equality_ids
        oldest = {column.path[:-1]: column.id for column in sorted(members, key=lambda column: -column.id)}
        free = [c for c in members if c.id != oldest[c.path[:-1]] and c.is_primitive and c.id not in kept]
        column = self.random.choice(free)
        self.alter(f"DROP COLUMN {column.quoted()}")
        return column

    def drop_used(self):
        """It drops the columns that earlier specs or equality deletes still name."""
        used = (self.source_ids() | self.equality_ids) - {field["source-id"] for field in self.partition_fields()}
        for column in self.members():
            if column.id in used and len(column.path) == 1:
                self.alter(f"DROP COLUMN {column.quoted()}")

    def add_again(self):
        column = self.drop()
        self.log.append(f"add {column.path} again")
        parent = ".".join(column.path[:-1]) or None
        self.java().updateSchema().addColumn(parent, column.path[-1], self.java_type(column.type)).commit()

    def rename(self):
        self.alter(f"RENAME COLUMN {self.random.choice(self.members()).quoted()} TO `{self.types.name()}`")

    def siblings(self, columns):
        pairs = [(a, b) for a in columns for b in columns if a.id != b.id and a.path[:-1] == b.path[:-1]]
        parent = self.random.choice(sorted({a.path[:-1] for a, _ in pairs}))
        return self.random.choice([(a, b) for a, b in pairs if a.path[:-1] == parent])

    def swap_names(self):
        """A partition field may have the name of its source, which no other column can then take."""
        sources = self.source_ids()
        first, second = self.siblings([column for column in self.members() if column.id not in sources])
        self.log.append(f"swap the names of {first.path} and {second.path}")
        update = self.java().updateSchema()
        update.renameColumn(first.dotted, second.path[-1]).renameColumn(second.dotted, first.path[-1]).commit()

    def move(self):
        column, other = self.siblings(self.members())
        place = self.random.choice(["FIRST", f"AFTER `{other.path[-1]}`"])
        self.alter(f"ALTER COLUMN {column.quoted()} {place}")

    def promote(self):
        """Half of the time it takes a column by which files are partitioned or rows are deleted, if there is one."""
        columns = [column for column in columns_of(self.schema()) if column.kind in ("int", "float", "decimal")]
        columns = [column for column in columns if not column.type.startswith("decimal(38")]
        favoured = self.source_ids() | self.equality_ids
        column = self.random.choice(self.random.choice([columns, [c for c in columns if c.id in favoured] or columns]))
        wider = {"int": "bigint", "float": "double"}.get(column.type)
        if not wider:
            precision, scale = precision_and_scale(column.type)
            wider = f"decimal({min(precision + 4, 38)}, {scale})"
        self.alter(f"ALTER COLUMN {column.quoted()} TYPE {wider}")

    def partition_by(self, transform):
        """The spec has at most two fields, or else every row would get a file of its own."""
        fields, update = self.partition_fields(), self.java().updateSpec()
        if len(fields) == 2 or (fields and self.random.random() < 0.4):
            update.removeField(self.random.choice(fields)["name"])
        used = self.source_ids()
        columns = [c for c in single_values(self.schema()) if c.kind in TRANSFORMS[transform] and c.path != ("id",)]
        if not (columns := [column for column in columns if column.id not in used]):
            return
        column = self.random.choice(columns)
        self.log.append(f"partition by {transform} of {column.path} {column.type}")
        function = self.iceberg.transforms.Transforms.fromString(transform)
        update.addField(self.iceberg.expressions.Expressions.transform(column.dotted, function)).commit()

    # Changes of the rows

    def insert(self):
        self.stage(self.new_ids(self.recipe.rows), copies=1)
        self.sql(f"INSERT INTO {self.name} SELECT * FROM staged")

    def merge(self):
        count = self.recipe.rows // 2
        self.stage(self.random.sample(range(self.next_id), count) + self.new_ids(count // 2))
        self.sql(
            f"MERGE INTO {self.name} t USING staged s ON t.id = s.id WHEN MATCHED AND s.id % 3 = 0 THEN DELETE"
            " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
        )

    def update(self):
        column = self.random.choice([column for column in single_values(self.schema()) if column.path != ("id",)])
        value = literal(self.random.choice(values_of(column.type)), column).spark
        self.sql(f"UPDATE {self.name} SET {column.quoted()} = {value} WHERE {self.some_ids()}")

    def delete(self):
        self.sql(f"DELETE FROM {self.name} WHERE {self.some_ids()}")

    def overwrite(self):
        """It replaces the partitions that get a new row, which is all of a table that has none."""
        self.stage(self.random.sample(range(self.next_id), 4) + self.new_ids(self.recipe.rows // 2))
        self.sql(f"INSERT OVERWRITE {self.name} SELECT * FROM staged")

    def compact(self):
        options = "options => map('rewrite-all', 'true')"
        self.sql(f"CALL lake.system.rewrite_data_files(table => 'db.{self.recipe.name}', {options})")

    def equality_delete(self):
        """It deletes by one or two columns, in a few partitions of the current spec or in the whole table."""
        columns = [column for column in single_values(self.schema()) if column.kind in EQUALITY_KINDS]
        keys = self.random.sample(columns, self.random.choice([1, 2]))
        table = self.java()
        self.row_delta(keys, self.random.choice([table.spec(), table.specs()[0]]), count=2, with_rows=False)

    def upsert(self):
        """As Flink does, it adds rows and deletes their keys in one commit, and the deletes must spare those rows."""
        keys = [column for column in single_values(self.schema()) if column.path == ("id",)]
        self.row_delta(keys, self.java().spec(), count=4, with_rows=True)

    def row_delta(self, keys, spec, count, with_rows):
        """Writes a file of equality deletes for each of `count` rows of the table. Its columns are those of the keys
        and of the partition, or else all."""
        self.log.append(f"equality deletes by {[key.path for key in keys]} in spec {spec.specId()}")
        iceberg, table, ids = self.iceberg, self.java(), [key.id for key in keys]
        self.equality_ids.update(ids)
        needed = {*ids, *(field.sourceId() for field in spec.fields())}
        schema = table.schema() if with_rows else iceberg.types.TypeUtil.select(table.schema(), needed)
        builder = iceberg.data.GenericFileWriterFactory.Builder(table).equalityDeleteRowSchema(schema)
        writers = builder.equalityFieldIds(self.array(self.spark._jvm.int, ids)).build()
        files, delta = iceberg.io.OutputFileFactory.builderFor(table, 0, 0).build(), table.newRowDelta()

        def written(open_writer, record):
            partition = iceberg.PartitionKey(spec, schema)
            partition.partition(iceberg.data.InternalRecordWrapper(schema.asStruct()).wrap(record))
            writer = open_writer(files.newOutputFile(), spec, partition if spec.fields() else None)
            writer.write(record)
            writer.close()
            return writer

        live = sorted({row.id for row in self.spark.table(self.name).select("id").collect()})
        chosen = self.spark._jvm.java.util.ArrayList(self.random.sample(live, min(count, len(live))))
        condition = getattr(iceberg.expressions.Expressions, "in")("id", chosen)
        for record in iceberg.data.IcebergGenerics.read(table).project(schema).where(condition).build().iterator():
            delta.addDeletes(written(writers.newEqualityDeleteWriter, record).toDeleteFile())
            if with_rows:
                delta.addRows(written(writers.newDataWriter, record).toDataFile())
        delta.commit()

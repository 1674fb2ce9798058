"""An Iceberg table put together from files that pyarrow and fastavro write, for layouts that no engine here makes."""

import json
import uuid

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq

DATA, POSITIONS, EQUALITY = 0, 1, 2


def column(number, name, kind, **more):
    """A field of the table's schema."""
    return {"id": number, "name": name, "type": kind, "required": False} | {
        key.replace("_", "-"): value for key, value in more.items()
    }


def struct_of(*fields):
    return {"type": "struct", "fields": list(fields)}


def list_of(number, kind):
    return {"type": "list", "element-id": number, "element": kind, "element-required": False}


def map_of(number, key, value):
    return {
        "type": "map",
        "key-id": number,
        "key": key,
        "value-id": number + 1,
        "value": value,
        "value-required": False,
    }


def stored(number, name, kind):
    """A field of a file, with its id as Parquet and ORC each keep it."""
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(number), "iceberg.id": str(number)})


def rows_with(*columns):
    """From pairs of a field and its values."""
    return pa.table(
        [pa.array(values, field.type) for field, values in columns], pa.schema(field for field, _ in columns)
    )


def _record(name, **fields):
    members = [{"name": key, "type": ["null", kind], "default": None} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def _avro_type(kind):
    name = f"t{uuid.uuid4().hex}"
    if pa.types.is_struct(kind):
        record = _record(name, **{field.name: _avro_type(field.type) for field in kind})
        for member, field in zip(record["fields"], kind, strict=True):
            if field.metadata:
                member["field-id"] = int(field.metadata[b"iceberg.id"])
        return record
    if pa.types.is_map(kind):
        entry = _record(name, key=_avro_type(kind.key_type), value=_avro_type(kind.item_type))
        return {"type": "array", "logicalType": "map", "items": entry}
    if pa.types.is_list(kind):
        return {"type": "array", "items": ["null", _avro_type(kind.value_type)]}
    if pa.types.is_decimal(kind):
        return {"type": "bytes", "logicalType": "decimal", "precision": kind.precision, "scale": kind.scale}
    return {
        pa.bool_(): "boolean",
        pa.int32(): "int",
        pa.int64(): "long",
        pa.float32(): "float",
        pa.float64(): "double",
        pa.string(): "string",
        pa.binary(): "bytes",
        pa.date32(): {"type": "int", "logicalType": "date"},
        pa.timestamp("us", "UTC"): {"type": "long", "logicalType": "timestamp-micros"},
    }[kind]


def _avro_value(value):
    if isinstance(value, tuple):
        return {"key": _avro_value(value[0]), "value": _avro_value(value[1])}
    if isinstance(value, dict):
        return {name: _avro_value(member) for name, member in value.items()}
    return [_avro_value(item) for item in value] if isinstance(value, list) else value


def _write_avro(path, schema, records, **options):
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, **options)


class AssembledTable:
    """A table of one snapshot. Each file gets the next sequence number, unless it is given one."""

    def __init__(self, folder, *fields, earlier=(), identity=None, **properties):
        """`earlier` are the fields of an earlier schema. `identity` is the id of a string to partition by."""
        self.folder = folder / f"table-{uuid.uuid4().hex}"
        (self.folder / "metadata").mkdir(parents=True)
        self.schemas = [
            struct_of(*each) | {"schema-id": number} for number, each in enumerate([earlier or fields, fields])
        ]
        self.spec = (
            [{"name": "part", "transform": "identity", "source-id": identity, "field-id": 1000}] if identity else []
        )
        self.properties = properties
        self.entries = []

    def add(self, rows, form="parquet", content=DATA, options=None, **entry):
        path = self.folder / f"{len(self.entries):05d}.{form}"
        if form == "parquet":
            pq.write_table(rows, path, **(options or {}))
        elif form == "orc":
            pyarrow.orc.write_table(rows, path, **(options or {}))
        else:
            _write_avro(path, _avro_type(pa.struct(rows.schema)), _avro_value(rows.to_pylist()), **(options or {}))
        return self.add_file(path, **{"content": content, "record_count": len(rows)} | entry)

    def add_file(self, path, sequence=None, part=None, **entry):
        file = {"content": DATA, "file_path": str(path), "file_format": path.suffix[1:].upper()}
        file |= {"partition": {"part": part}, "file_size_in_bytes": path.stat().st_size} | entry
        self.entries.append({"status": 1, "sequence_number": sequence or len(self.entries) + 1, "data_file": file})
        return path

    def delete_positions(self, pairs, form="parquet", **more):
        paths, positions = zip(*sorted((str(path), position) for path, position in pairs), strict=True)
        rows = rows_with(
            (stored(2147483546, "file_path", pa.string()), paths), (stored(2147483545, "pos", pa.int64()), positions)
        )
        return self.add(rows, form, POSITIONS, **more)

    def delete_equal(self, ids, rows, form="parquet", **more):
        return self.add(rows, form, EQUALITY, equality_ids=ids, **more)

    def commit(self):
        """Returns the metadata file."""
        file = _record(
            "file",
            content="int",
            file_path="string",
            file_format="string",
            partition=_record("partition", **{field["name"]: "string" for field in self.spec}),
            record_count="long",
            file_size_in_bytes="long",
            equality_ids={"type": "array", "items": "int"},
            referenced_data_file="string",
            content_offset="long",
            content_size_in_bytes="long",
        )
        metadata, listed = self.folder / "metadata", []
        for content in (0, 1):
            path = metadata / f"m{content}.avro"
            entries = [entry for entry in self.entries if bool(entry["data_file"]["content"]) == content]
            _write_avro(path, _record("entry", status="int", sequence_number="long", data_file=file), entries)
            listed.append({"manifest_path": str(path), "manifest_length": path.stat().st_size, "content": content})
        manifest = _record("m", manifest_path="string", manifest_length="long", content="int", partition_spec_id="int")
        _write_avro(metadata / "list.avro", manifest, [each | {"partition_spec_id": 0} for each in listed])
        tree = {
            "format-version": 3,
            "table-uuid": str(uuid.uuid4()),
            "location": str(self.folder),
            "last-updated-ms": 1,
            "schemas": self.schemas,
            "current-schema-id": 1,
            "partition-specs": [{"spec-id": 0, "fields": self.spec}],
            "default-spec-id": 0,
            "properties": self.properties,
            "current-snapshot-id": 1,
            "snapshots": [{"snapshot-id": 1, "timestamp-ms": 1, "manifest-list": str(metadata / "list.avro")}],
        }
        (metadata / "v1.metadata.json").write_text(json.dumps(tree))
        return metadata / "v1.metadata.json"

"""The forms in which one stream is written, with the settings that the manual gives."""

import re
from dataclasses import dataclass

from support import CHECKOUT

COMMENTS = {"# PostgreSQL": "postgres", "# MySQL and MariaDB": "mysql"}


def manual(database):
    """The manual's settings of the connector, the converter and the transform."""
    page = (CHECKOUT / "docs" / "debezium.md").read_text()
    first, second = re.findall(r"^```properties\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[:2]
    settings = properties(first, database)
    converter = {name: settings.pop(name) for name in list(settings) if name.startswith("value.converter")}
    return settings, converter, properties(second, database)


def properties(block, database):
    """A comment that names a database keeps the next line to that database."""
    found, meant_for = {}, database
    for line in filter(None, block.splitlines()):
        if line.startswith("#"):
            meant_for = COMMENTS.get(line, meant_for)
            continue
        if meant_for == database:
            name, value = line.split("=", 1)
            found[name] = value
        meant_for = database
    return found


@dataclass(frozen=True)
class Form:
    flat: bool = False
    schema: bool = True
    format: str = "json"
    deletes: bool = True  # False leaves the transform at Debezium's default, which sends only a tombstone.

    def settings(self, database):
        _, converter, transform = manual(database)
        settings = {"format": self.format} | converter | (transform if self.flat else {})
        if not self.schema:
            settings["value.converter.schemas.enable"] = "false"
        if not self.deletes:
            del settings["transforms.flatten.delete.tombstone.handling.mode"]
        return settings


FORMS = {
    "envelope": Form(),
    "envelope-no-schema": Form(schema=False),
    "envelope-avro": Form(format="avro"),
    "envelope-parquet": Form(format="parquet"),
    "flat": Form(flat=True),
    "flat-no-schema": Form(flat=True, schema=False),
    "flat-avro": Form(flat=True, format="avro"),
    "flat-parquet": Form(flat=True, format="parquet"),
    "flat-no-deletes": Form(flat=True, deletes=False),
}
# Settings of the connector that change how values are written.
VARIANTS = {
    "manual": {},
    "text": {
        "time.precision.mode": "isostring",
        "decimal.handling.mode": "string",
        "binary.handling.mode": "hex",
    },
    "connect": {
        "time.precision.mode": "connect",
        "binary.handling.mode": "base64",
        "hstore.handling.mode": "map",
        "bigint.unsigned.handling.mode": "long",
    },
}

"""Finds the columns of a schema, at any depth."""

from dataclasses import dataclass

from support.spark_tables.rows import kind_of


@dataclass(frozen=True)
class Column:
    path: tuple[str, ...]  # A list's part is named "element", and a map's "value".
    id: int
    type: str | dict
    is_member: bool  # It belongs to a struct or to the table, and so has a name of its own.
    is_repeated: bool  # It lies inside a list or a map.

    @property
    def kind(self):
        return kind_of(self.type)

    @property
    def is_primitive(self):
        return isinstance(self.type, str)

    @property
    def dotted(self):
        return ".".join(self.path)

    def quoted(self, quote="`"):
        return ".".join(f"{quote}{name}{quote}" for name in self.path)


def columns_of(type_, path=(), is_repeated=False):
    """Every column under a schema or a type, but for the keys of maps."""
    match kind_of(type_):
        case "struct":
            parts = [Column((*path, f["name"]), f["id"], f["type"], True, is_repeated) for f in type_["fields"]]
        case "list" | "map" as kind:
            name = "element" if kind == "list" else "value"
            parts = [Column((*path, name), type_[f"{name}-id"], type_[name], False, True)]
        case _:
            parts = []
    return [column for part in parts for column in (part, *columns_of(part.type, part.path, part.is_repeated))]


def single_values(schema):
    """The columns that have one primitive value in each row. Only these can partition a table or be compared."""
    return [column for column in columns_of(schema) if column.is_primitive and not column.is_repeated]

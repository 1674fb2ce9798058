"""A plain model of `diff`, which works on two whole reads."""

from collections import defaultdict

from support.spark_tables.rows import exact, from_json, kind_of


def projected(value, old, new):
    """A value of the type `old`, in the type `new`. Members are found by field id, and a new one has its default."""
    if value is None:
        return None
    match kind_of(new):
        case "struct":
            had = {field["id"]: field for field in old["fields"]}
            return {
                field["name"]: projected(value[was["name"]], was["type"], field["type"])
                if (was := had.get(field["id"]))
                else from_json(field.get("initial-default"), field["type"])
                for field in new["fields"]
            }
        case "list":
            return [projected(item, old["element"], new["element"]) for item in value]
        case "map":
            return [(key, projected(item, old["value"], new["value"])) for key, item in value]
        case _:
            return value


def changes_between(before, after, schema, key):
    """The changes from the Read `before` to the Read `after`, as `diff --rows` gives them, with rows in `schema`."""
    unmatched = defaultdict(lambda: ([], []))
    for side, read in enumerate((before, after)):
        for row in read.rows.to_pylist():
            row = projected(row, read.schema, schema)
            sides = unmatched[exact(row)]
            if sides[1 - side]:
                sides[1 - side].pop()
            else:
                sides[side].append(row)
    by_key = defaultdict(lambda: ([], []))
    for sides in unmatched.values():
        for side, rows in enumerate(sides):
            for row in rows:
                by_key[exact([row[name] for name in key])][side].append(row)
    changes = []
    for gone, new in by_key.values():
        if key and len(gone) == len(new) == 1:
            changes.append({"change": "update", "before": gone[0], "after": new[0]})
        else:
            changes += [{"change": "delete", "before": row, "after": None} for row in gone]
            changes += [{"change": "insert", "before": None, "after": row} for row in new]
    return changes

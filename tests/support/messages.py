"""Builds the JSON messages of Debezium and DMS. Their shapes follow what tests/support/debezium captures."""

from datetime import timedelta

from support.cdc import Feed, at

UNCHANGED = "__debezium_unavailable_value"


def debezium_feed(lakehand, source=None, **settings):
    feed = Feed(lakehand)
    configure_debezium(feed, source, **settings)
    return feed


def configure_debezium(feed, source=None, **settings):
    feed.configure(source={"format": "debezium"} | (source or {}), **{"event_time": "_source_time"} | settings)


def envelope(op, row, source, before=None):
    images = {"before": row, "after": None} if op == "d" else {"before": before, "after": row}
    return images | {"source": source, "op": op}


def millis(moment):
    return int(moment.timestamp() * 1000)


def postgres(op, lsn, row=None, *, before=None, snapshot="false", time=None):
    """A change in a transaction of its own. Without a time, each step of the log takes a second."""
    source = {
        "connector": "postgresql",
        "ts_ms": millis(time or at(9) + timedelta(seconds=lsn)),
        "snapshot": snapshot,
        "sequence": f'[null,"{lsn}"]' if op == "r" else f'["{lsn - 1}","{lsn}"]',
        "lsn": lsn,
    }
    return envelope(op, row, source, before)


def snapshot(lsn, *rows):
    """A whole snapshot of PostgreSQL."""
    marks = ["first", *["true"] * (len(rows) - 2), "last"][-len(rows) :]
    return [postgres("r", lsn, row, snapshot=mark) for row, mark in zip(rows, marks, strict=True)]


def mysql(op, pos, row=None, *, before=None, file="binlog.000002", number=0, time=None):
    source = {"connector": "mysql", "ts_ms": millis(time or at(9)), "file": file, "pos": pos, "row": number}
    return envelope(op, row, source, before)


def sql_server(op, commit, change, row):
    source = {"commit_lsn": f"0000002d:00000ab8:{commit:04x}", "change_lsn": f"0000002d:00000ab8:{change:04x}"}
    return envelope(op, row, source | {"event_serial_no": 1, "ts_ms": millis(at(9))})


def oracle(op, commit, scn, row):
    return envelope(
        op, row, {"connector": "oracle", "scn": str(scn), "commit_scn": str(commit), "ts_ms": millis(at(9))}
    )


def with_schema(message, **columns):
    """Each column is Connect's name of its type, or its whole schema."""
    fields = [
        {"field": name, "optional": True} | ({"type": kind} if isinstance(kind, str) else kind)
        for name, kind in columns.items()
    ]
    images = [{"type": "struct", "fields": fields, "optional": True, "field": name} for name in ("before", "after")]
    return {"schema": {"type": "struct", "fields": images}, "payload": message}


def flattened(message):
    """As the manual's transform writes a message of PostgreSQL."""
    source, is_delete = message["source"], message["op"] == "d"
    added = {"__op": message["op"], "__deleted": str(is_delete).lower(), "__lsn": source["lsn"]}
    added |= {f"__source_{name}": source[name] for name in ("ts_ms", "snapshot", "sequence")}
    return message["before" if is_delete else "after"] | added


def dms(operation, second, row=None, *, committed=None, before=None):
    """A message that DMS sent in that second of 9 February 2025."""
    metadata = {
        "timestamp": (at(9) + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "record-type": "data" if row else "control",
        "operation": operation,
        "schema-name": "shop",
        "table-name": "orders",
    }
    if committed:
        metadata["commit-timestamp"] = committed.strftime("%Y-%m-%dT%H:%M:%SZ")
    return (
        ({"data": row} if row else {"control": {}})
        | ({"before-image": before} if before else {})
        | {"metadata": metadata}
    )


def row(key, v="", **more):
    return {"id": key, "v": v, **more}

"""Lets DuckDB write to the tables of a PyIceberg catalog. DuckDB commits only through REST."""

import json
from contextlib import contextmanager

from pyiceberg.table import CommitTableRequest

import peers
from support.rest_front import Reply, front_of, refusal


@contextmanager
def duckdb_on(table):
    """DuckDB, in which `table` is the only table and has its own name, without the namespace."""
    space, name = table.name()

    def handle(request):
        if request.path == "/v1/config":
            return Reply(200, {"defaults": {}, "overrides": {}})
        if request.path == "/v1/namespaces":
            return Reply(200, {"namespaces": [] if "parent" in request.query else [[space]]})
        if request.path == f"/v1/namespaces/{space}":
            return Reply(200, {"namespace": [space], "properties": {}})
        if request.path == f"/v1/namespaces/{space}/tables":
            return Reply(200, {"identifiers": [{"namespace": [space], "name": name}]})
        if request.path == "/v1/transactions/commit":
            [change] = json.loads(request.body)["table-changes"]
            commit = CommitTableRequest.model_validate(change)
            table.catalog.commit_table(table, commit.requirements, commit.updates)
            return Reply(204)
        if (request.method, request.path) != ("GET", f"/v1/namespaces/{space}/tables/{name}"):
            return refusal(404, "NoSuchTableException")
        metadata = json.loads(table.refresh().metadata.model_dump_json())
        return Reply(200, {"metadata-location": table.metadata_location, "metadata": metadata, "config": {}})

    with front_of("") as front, peers.duckdb() as db:
        front.handle = handle
        db.execute(
            f"ATTACH '' AS lake (TYPE iceberg, ENDPOINT '{front.uri}', AUTHORIZATION_TYPE 'none'); USE lake.{space}"
        )
        yield db

"""The upsert race on S3. The table is 20 ms away for the timed step, and the changes lie in a local file."""

import json
import os
import uuid
from contextlib import ExitStack
from pathlib import Path

import orders
import peers
import timing
from pipeline import Pipeline, deliver, delta_load, delta_rows, delta_upsert, hudi_rows
from tables import ROUND_TRIP_MS
from timing import Lap
from workload import Feed


class S3Upsert(Pipeline):
    names = ("delta-rs", "lakehand")

    def __init__(self, work: Path, rows: int, lakehand: Path, servers: ExitStack) -> None:
        super().__init__(orders.write(work / "input", rows, spread=1.0), lakehand)
        self.near = servers.enter_context(peers.s3())
        self.far = servers.enter_context(peers.delay(self.near, ROUND_TRIP_MS)).endpoint

    def run(self, name: str, home: Path) -> Lap:
        prefix = uuid.uuid4().hex
        table = f"s3://lake/{prefix}"
        if name == "delta-rs":
            timing.function(delta_load_on_s3, home, str(self.workload.load), table, self.near)
            lap, rows = timing.function(delta_upsert_on_s3, home, self.workload.batch, table, self.far), delta_rows
        else:
            self.ingest(home, self.workload.load_feed, table, self.near)
            lap, rows = self.ingest(home, self.workload.change_feed, table, self.far), hudi_rows
        self.move_to_folder(prefix, home / "bronze")
        self.check(rows(home / "bronze"), with_changes=True)
        return lap

    def ingest(self, home: Path, feed: Feed, table: str, endpoint: str) -> Lap:
        deliver(feed, home)
        config = json.loads((home / "lakehand.yaml").read_text().replace("./bronze", table))
        (home / "lakehand.yaml").write_text(json.dumps(config | {"storage": {"s3://lake/": {"endpoint": endpoint}}}))
        return timing.command([self.binary, "cdc", "ingest", "orders", "--quiet"], home)

    def move_to_folder(self, prefix: str, folder: Path) -> None:
        store = peers.client("s3", self.near)
        pages = store.get_paginator("list_objects_v2").paginate(Bucket="lake", Prefix=f"{prefix}/")
        for key in [entry["Key"] for page in pages for entry in page["Contents"] if not entry["Key"].endswith("/")]:
            file = folder / Path(key).relative_to(prefix)
            file.parent.mkdir(parents=True, exist_ok=True)
            store.download_file("lake", key, str(file))
            store.delete_object(Bucket="lake", Key=key)


def _point_delta_at(endpoint: str) -> None:
    os.environ.update(AWS_ENDPOINT_URL=endpoint, AWS_ALLOW_HTTP="true", AWS_CONDITIONAL_PUT="etag")


def delta_load_on_s3(file: str, table: str, endpoint: str) -> None:
    _point_delta_at(endpoint)
    delta_load(file, table)


def delta_upsert_on_s3(batch: str, table: str, endpoint: str) -> None:
    _point_delta_at(endpoint)
    delta_upsert(batch, table)

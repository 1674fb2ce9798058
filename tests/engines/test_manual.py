"""Runs every `lakehand` command in the manual's code blocks, and has the program read every configuration in them."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress

import pyarrow.parquet
import pytest

from support import BINARY, CHECKOUT
from support.cdc import at, table_of
from support.pager import webhook
from support.snowflake import Snow

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
BLOCKS = [
    (page.stem, language, text)
    for page in PAGES
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
]
COMMANDS = {
    re.sub(r"\s+(#.*)?$", "", line): page
    for page, language, text in BLOCKS
    for line in text.replace("\\\n", "").splitlines()
    if language in ("", "sh") and re.match(r"(\w+=\S+ )?lakehand (?!.*\(exit \d\))", line)
}
CONFIGURATIONS = [
    (page, text) for page, language, text in BLOCKS if language == "yaml" and not text.startswith("source:")
]
# What the text round a command takes for granted.
BEFORE = {
    "./downloads/orders": "mkdir downloads && cp -r lakehouse/sales/orders downloads && rm -r lakehouse",
    "./warehouse/sales/orders": "ln -s lakehouse warehouse",
    "--undo sales.json": "lakehand migrate 'hms:sales.*' --into glue --drop-source --receipt sales.json",
    "cat orders": "lakehand cdc ingest orders",
    "cdc adopt": "lakehand cdc ingest orders",
    "cdc convert": "lakehand cdc ingest orders",
    "cdc reload": "lakehand cdc ingest orders",
    "cdc snapshot": "lakehand cdc ingest orders",
    "cdc verify": "lakehand cdc ingest orders",
    "s3://lake/sales/orders": "lakehand copy local:sales.orders s3://lake/sales/orders",
    "glue:sales.": "lakehand copy local:sales.orders glue:sales.orders",
    "glue:*": "lakehand copy local:sales.orders glue:sales.orders",
}


class Reader:
    """Someone with the demo's tables, and every catalog that the manual names. `hms` is a SQL catalog here."""

    def __init__(self, lakehand, bucket, glue, snowflake, moto, slack):
        self.lakehand, self.bucket = lakehand, bucket
        lakehand.folder /= "demo"
        lakehand("demo", lakehand.folder, cwd=lakehand.folder.parent)
        Snow(lakehand, snowflake, glue, bucket).create("ORDERS")
        catalogs = json.loads((lakehand.folder / "lakehand.yaml").read_text())["catalog"]
        catalogs["glue"]["warehouse"] = bucket.uri("lake/warehouse")
        catalogs |= {name: {"uri": f"sqlite:///{name}.db"} for name in ("hms", "reporting", "dr")}
        changes = table_of([{"Op": "I", "id": 1, "event_timestamp": at(1)}])
        pyarrow.parquet.write_table(changes, file := lakehand.folder / "changes.parquet")
        bucket.put("raw/orders/changes.parquet", file.read_bytes())
        pipeline = {"source": {"location": bucket.uri("raw/orders"), "format": "dms"}, "key": ["id"]}
        pipeline |= {tier: {"location": bucket.uri(f"lake/{tier}/orders")} for tier in ("bronze", "silver")}
        tables = {tier: {"table": f"glue:{tier}.orders_iceberg"} for tier in ("bronze", "silver")}
        pipelines = {"orders": pipeline, "orders-iceberg": pipeline | tables | {"table-format": "iceberg"}}
        settings = {"catalog": catalogs, "pipelines": pipelines, "alerts": {"slack-webhook": slack.url}}
        lakehand.configure(json.dumps(settings))
        (lakehand.folder / "aws.ini").write_text("[profile lake]\n")
        lakehand.env |= bucket.env | {"AWS_ENDPOINT_URL": moto, "AWS_CONFIG_FILE": "aws.ini"}
        lakehand.env["PATH"] = f"{BINARY.parent}:{os.defpath}"
        lakehand("copy", "local:sales.orders", "hms:sales.orders", "--location", "./hms/orders")

    def add_shop(self, shop):
        """Gives the reader a database, and the pipeline `shop` that has captured it."""
        shop.run("create table orders (id int primary key, v text); insert into orders values (1, 'a')")
        settings = json.loads((self.lakehand.folder / "lakehand.yaml").read_text())
        pipeline = {"table-format": "iceberg", "source": shop.source(location="./captured")}
        settings["pipelines"]["shop"] = pipeline | {"bronze": {"table": "glue:shop.{table}"}, "silver": {"mode": "tag"}}
        self.lakehand.configure(json.dumps(settings))
        self.lakehand("cdc", "ingest", "shop")

    def replicate(self):
        """As S3's replication would. Gives the name of the current metadata file."""
        source = self.lakehand.json("copy", "local:sales.orders", "glue:sales.orders")
        folder = source["location"].removeprefix(self.bucket.uri() + "/")
        for name in self.bucket.files(folder):
            self.bucket.put(f"recovery/orders/{name}", self.bucket.get(f"{folder}/{name}"))
        return source["metadata_location"].rpartition("/")[2]

    def type(self, line):
        """The exit code, and what was printed. A watch is stopped after its first pass."""
        line = line.replace("s3://", self.bucket.uri() + "/").replace("/mnt/", "./mnt/")
        watches = "--watch" in line
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        command = ["bash", "-eo", "pipefail", "-c", line + " --json" * watches]
        with subprocess.Popen(command, cwd=self.lakehand.folder, env=self.lakehand.env, **options) as shell:
            try:
                if watches:
                    first_pass = json.loads(shell.stdout.readline())
                    return int(first_pass["status"] != "ok"), first_pass
                printed = shell.communicate(timeout=120)
                return shell.returncode, printed
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("line", COMMANDS, ids=[f"{page}: {line}" for line, page in COMMANDS.items()])
def test_a_command_runs(lakehand, bucket, glue, snowflake, moto, request, line):
    assert "kafka://" not in line, "no broker is started here: give the block the language `console`"
    with webhook() as slack:
        reader = Reader(lakehand, bucket, glue, snowflake, moto, slack)
        if re.search(r"postgresql://|[ ']shop\b", line):
            reader.add_shop(shop := request.getfixturevalue("shop"))
            line = re.sub(r"postgresql://[^\s'\"]+", shop.uri, line)
        elif "--files-already-copied" in line:
            line = line.replace("00042-abc.metadata.json", reader.replicate())
        elif not re.search(r"(sync|migrate) hms", line):
            for step in (step for words, step in BEFORE.items() if words in line):
                assert reader.type(step)[0] == 0, step
        code, printed = reader.type(line)
    assert code == (4 if "--check" in line else 0), printed


@pytest.mark.parametrize(("page", "text"), CONFIGURATIONS, ids=[page for page, _ in CONFIGURATIONS])
def test_a_configuration_is_understood(lakehand, page, text):
    lakehand.configure(text)
    variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), "https://127.0.0.1:1/unused")
    variables |= {"PYICEBERG_CATALOG__GLUE__TYPE": "glue"}
    assert lakehand.json("doctor", "--policy", env=variables)["warnings"] == []

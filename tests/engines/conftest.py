from pathlib import Path

import pytest

import peers
from support.capture_db import Shop
from support.s3 import Bucket
from support.s3_front import front_of
from support.spark_tables.reads import captures
from support.spark_tables.shared import SparkTables, stop_spark
from support.topics import Topics

# The servers that are slow to start, by the fixture that starts each.
SLOW_SERVERS = {
    "trino": "trino",
    "hive2": "hive",
    "metastore": "hive",
    "spark_tables": "spark-tables",
    "kafka": "kafka",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps a module's tests in one process, with the other modules that need the same slow server."""
    items = [item for item in items if item.path.parent == Path(__file__).parent]
    servers = {item.path: SLOW_SERVERS[name] for item in items for name in item.fixturenames if name in SLOW_SERVERS}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(servers.get(item.path, item.path.stem)))


def pytest_runtest_teardown(nextitem):
    """A process can run only one Spark, so the shared one makes way for that of the next module."""
    if "spark_tables" not in getattr(nextitem, "fixturenames", ()):
        stop_spark()


@pytest.fixture(scope="session")
def spark_tables(tmp_path_factory):
    """A Spark with Iceberg, its seeded tables, and its reads of those and of the public samples."""
    return SparkTables(captures(tmp_path_factory.mktemp("captures")))


@pytest.fixture(scope="session")
def s3():
    """The endpoint of the one SeaweedFS, which has the buckets `lake` and `recovery`. Tests write through `bucket`."""
    with peers.s3(("lake", "recovery")) as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3):
    return Bucket(s3)


@pytest.fixture
def front(lakehand, s3):
    """Stands between the program and S3, to record its requests and to spoil them."""
    with front_of(s3) as front:
        lakehand.env["AWS_ENDPOINT_URL_S3"] = front.endpoint
        yield front


@pytest.fixture(scope="session")
def hive2(s3):
    """The URI of the one Hive Metastore 2.3, which can reach `s3`. Each test uses databases of its own."""
    with peers.metastore("2.3", s3) as uri:
        yield uri


@pytest.fixture(scope="session")
def hive4():
    """The URI of the one Hive Metastore 4, which has no driver for s3://."""
    with peers.metastore("4") as uri:
        yield uri


@pytest.fixture(params=["hive2", "hive4"])
def metastore(request):
    """Each of the two in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def glue():
    """An empty, strict stand-in for Glue."""
    with peers.glue() as server:
        yield server


@pytest.fixture(scope="session")
def moto():
    """The endpoint of the one mock of STS, SNS and CloudWatch."""
    with peers.moto() as endpoint:
        yield endpoint


@pytest.fixture
def snowflake():
    """A stand-in for Snowflake's SQL API, with no tables."""
    with peers.snowflake() as server:
        yield server


@pytest.fixture(scope="session")
def trino_glue():
    """The Glue that `trino` reads. Tests keep to databases of their own."""
    with peers.glue() as server:
        yield server


@pytest.fixture(scope="session")
def trino(trino_glue, s3):
    """Runs a query on the one Trino, which has the catalogs `iceberg` and `hudi`, and gives the rows as dicts."""
    with peers.trino(trino_glue.endpoint, s3) as db:

        def query(sql):
            cursor = db.cursor()
            rows = cursor.execute(sql).fetchall()
            return [dict(zip((column.name for column in cursor.description), row, strict=True)) for row in rows]

        yield query


@pytest.fixture(scope="session")
def postgres15():
    """The one PostgreSQL 15. Each test uses a database of its own."""
    with peers.postgres_server(15) as server:
        yield server


@pytest.fixture(scope="session")
def postgres18():
    """The one PostgreSQL 18, which offers TLS."""
    with peers.postgres_server(18, tls=True) as server:
        yield server


@pytest.fixture
def shop(postgres15):
    """An empty database on PostgreSQL 15."""
    with Shop(postgres15) as database:
        yield database


@pytest.fixture(scope="session")
def kafka():
    """The one Kafka broker, which also offers SASL over TLS. Tests write through `topics`."""
    with peers.kafka(secure=True) as broker:
        yield broker


@pytest.fixture
def topics(kafka):
    return Topics(kafka)


@pytest.fixture
def registry():
    """A stand-in for a schema registry, with no schemas."""
    with peers.schema_registry() as server:
        yield server

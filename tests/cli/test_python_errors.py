"""What an exception names, and when it is retryable."""

import pickle

import pytest

import lakehand as api
from lakehand.errors import checked
from support import BINARY
from support.cdc import Feed, at, up
from support.loopback import http_server
from support.s3_front import Reply


@pytest.fixture
def raised(lakehand, monkeypatch):
    """Calls a function of the API in the test's folder, and gives what it raises."""
    monkeypatch.setenv("LAKEHAND_BINARY", str(BINARY))

    def call(function, *arguments, **options):
        with pytest.raises(api.LakehandError) as caught:
            function(*arguments, cwd=lakehand.folder, env=lakehand.env, **options)
        return pickle.loads(pickle.dumps(caught.value))

    return call


def test_stale_tables_are_named(lake, raised):
    for n in range(5):
        lake.create(f"sales.t{n}")
    error = raised(api.inventory, "lake:sales.*", fail_if_stale="1ms")
    assert (type(error), error.retryable) == (api.DriftError, False)
    assert str(error).startswith("lake:sales.t0 is stale: its last change of rows was ")
    assert str(error).endswith("; and 2 more: lake:sales.t3, lake:sales.t4 (exit 4)")


def test_mirrors_that_differ_are_named(lake, raised):
    lake.create("sales.orders")
    error = raised(api.sync, "lake:sales.*", into="lake:bi", check=True)
    assert str(error) == "lake:bi.orders is missing: lake:sales.orders has no mirror (exit 4)"


def test_a_table_with_findings_is_named(lake, raised):
    lake.create("sales.orders")
    (file := next(lake.folder.rglob("*.parquet"))).unlink()
    text = str(raised(api.verify, "lake:sales.orders"))
    assert text.startswith("lake:sales.orders has 1 problem: ")
    assert file.name in text


def test_a_pipeline_with_findings_is_named(lakehand, raised):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(1)))
    next(feed.bronze.glob("year=*/**/*.parquet")).unlink()
    error = raised(api.cdc.verify, "orders")
    assert (type(error), str(error)[:11]) == (api.DriftError, "orders has ")


def test_failed_and_stale_tables_are_named_together(lake, raised):
    lake.create("sales.old")
    lake.create("sales.cut")
    lake.metadata_file("sales.cut").write_text("{")
    error = raised(api.inventory, "lake:sales.*", fail_if_stale="1ms")
    assert (type(error), error.retryable) == (api.PartialError, False)
    assert str(error).startswith("lake:sales.cut: ")
    assert "; lake:sales.old is stale" in str(error)


def test_what_no_retry_can_mend_is_not_retryable(lake, raised):
    orders, other = lake.create("sales.orders"), lake.create("sales.other")
    lake.point("sales.report", "file:///view.metadata.json", "VIEW")
    errors = [
        raised(api.show, "lake:sales.none"),
        raised(api.sync, "lake:sales.report", "lake:bi.report"),
        raised(api.cat, f"{orders.location()}-absent"),
        raised(api.register, other.metadata_location, "lake:sales.orders"),
    ]
    assert [(type(error), error.code, error.retryable) for error in errors] == [(api.FailedError, 1, False)] * 4
    assert api.FailedError.retryable


@pytest.mark.parametrize(("status", "code", "retryable"), [(403, "AccessDenied", False), (400, "ExpiredToken", True)])
def test_a_denial_is_retryable_only_if_the_credentials_have_expired(lakehand, raised, status, code, retryable):
    body = f"<Error><Code>{code}</Code><Message>refused</Message></Error>".encode()
    with http_server(lambda request: Reply(status, body)) as s3:
        lakehand.env["AWS_ENDPOINT_URL"] = s3.endpoint
        error = raised(api.verify, "s3://lake/orders/metadata/v1.metadata.json")
    assert (type(error), error.retryable) == (api.FailedError, retryable)


@pytest.mark.parametrize(("flags", "retryable"), [((False, False), False), ((False, True), True)])
def test_a_partial_run_is_retryable_if_any_table_is(flags, retryable):
    tables = [{"error": {"message": f"t{n}: failed", "retryable": flag}} for n, flag in enumerate(flags)]
    with pytest.raises(api.PartialError) as caught:
        checked(3, {"tables": [{"error": None}, *tables]})
    assert caught.value.retryable == retryable


def test_the_names_of_very_many_tables_are_cut():
    with pytest.raises(api.DriftError) as caught:
        checked(4, {"problems": [f"lake:a.t{n} is stale" for n in range(1000)]})
    assert "; and 997 more: lake:a.t3, " in str(caught.value)
    assert str(caught.value).endswith("lake:a.t32, ... (exit 4)")

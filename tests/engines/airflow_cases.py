"""A DAG file with a task for each case of test_airflow.py, since Airflow is slow to start. Run it to run them."""

from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

from airflow import DAG

from lakehand.airflow import operators as op
from lakehand.airflow.assets import pipeline_asset
from lakehand.airflow.moved import Asset
from lakehand.airflow.sensors import FreshnessSensor

FOLDER = Path(__file__).parents[1]
DEFAULTS = {"config": str(FOLDER / "lakehand.yaml"), "retries": 1, "retry_delay": timedelta(0)}
TICK = datetime(2025, 2, 11, 15, 5, tzinfo=timezone.utc)
ORDERS = "lake:sales.orders"

# A task's outlets are known without running it.
SOME_TABLES = op.CdcIngestOperator(task_id="some_tables", pipelines=["shop/public.orders", "shop/sales.*"])
assert SOME_TABLES.outlets == [pipeline_asset(name, "bronze") for name in ("shop/public.orders", "shop")]

# The interval of a plain cron line ends at the time of the run. In Airflow 3 it also starts there.
with DAG("cases", schedule="5 15 * * *", start_date=TICK, default_args=DEFAULTS, params={"space": "sales"}) as cases:
    for code in (1, 3, 5, 6):
        op.VerifyOperator(task_id=f"exit_{code}", table=ORDERS, env={"FIRST_EXIT": code})
    op.CdcIngestOperator(task_id="exit_2", pipelines="--help")
    op.SyncOperator(task_id="exit_4", source=ORDERS, target="mirror:sales.absent", options={"check": True})
    op.VerifyOperator(task_id="no_table", table="lake:sales.absent")

    ingest = op.CdcIngestOperator(task_id="ingest", pipelines=["tokyo", "denver"])
    ingest >> op.CdcSnapshotOperator(task_id="zones", pipelines=["tokyo", "denver"])
    iceberg = op.CdcRunOperator(task_id="iceberg", pipelines="iceberg", options={"assume_owner": True})
    [ingest, iceberg] >> op.CdcVerifyOperator(task_id="cdc_verify", pipelines="*")
    op.CdcIngestOperator(task_id="dry_run", pipelines="denver", options={"dry-run": True}) >> ingest

    op.InventoryOperator(task_id="many", pattern="lake:many.*", into="lake:ops")
    op.CopyOperator(
        task_id="templated",
        source="lake:{{ params.space }}.orders",
        target="lake:backup.orders_{{ ds_nodash }}",
        options={"snapshots": "{{ 'CURRENT' | lower }}", "verbose": True},
        outlets=[Asset("backup")],
    )
    op.CopyOperator.partial(task_id="mapped", source=ORDERS).expand(target=["lake:mapped.a", "lake:mapped.b"])
    op.MigrateOperator(task_id="migrate", source="lake:old.t", target="mirror:new.t", drop_source=True)

    files = {"plan": str(FOLDER / "plan-{{ ds }}.json"), "receipt": str(FOLDER / "receipt-{{ ds }}.json")}
    (
        op.MigrateOperator(
            task_id="save_plan",
            source="lake:planned.*",
            into="mirror",
            include=["hive", "views"],
            drop_source=True,
            save_plan=files["plan"],
        )
        >> op.MigrateOperator(task_id="apply_plan", **files)
        >> op.MigrateOperator(task_id="undo", undo=files["receipt"], source="lake:planned.b*")
    )

    op.CopyOperator(task_id="copy_check", source=ORDERS, target="lake:checked.orders", check=True)
    op.CopyOperator(task_id="copy_mend", source=ORDERS, target="lake:mended.orders", repair=True, allow_rewind=True)
    op.VerifyOperator(task_id="verify_many", table="lake:{{ params.space }}.*", exclude=["lake:*.{{ 'refunds' }}"])
    op.VerifyOperator(task_id="verify_none", table="lake:sales.x*", allow_empty=True)

    op.TagOperator(task_id="tag", table="lake:tagged.t", tag="day-{{ ds }}", keep=timedelta(days=30))

    op.MaintainOperator(
        task_id="maintain",
        pattern="lake:untidy.*",
        only=["compact", "expire"],
        expire_older_than=timedelta(0),
        keep_last="{{ 1 + 1 }}",
        options={"ignore_catalog": ["glue", "killed", "silent"]},
    ) >> op.HealthOperator(task_id="health", pattern="lake:untidy.*", html=str(FOLDER / "{{ ds }}.html"))

    verbose = {"verbose": True}
    op.SyncOperator(task_id="keys", source=ORDERS, target="glue:sales.orders", aws_conn_id="keys", options=verbose)
    op.VerifyOperator(task_id="role", table=ORDERS, aws_conn_id="role", env={"CASE": "role"})
    op.VerifyOperator(task_id="region", table=ORDERS, aws_conn_id="region", env={"CASE": "region"})
    op.VerifyOperator(task_id="misspelt", table=ORDERS, aws_conn_id="misspelt", retries=0)

    FreshnessSensor(task_id="fresh", pattern="lake:sales.*", max_age=timedelta(days=1), timeout=0)
    FreshnessSensor(task_id="stale", pattern=ORDERS, max_age=timedelta(0), timeout=0)
    FreshnessSensor(task_id="no_rows", pattern="lake:idle.*", max_age=timedelta(days=1), timeout=0)
    FreshnessSensor(task_id="empty", pattern="lake:empty.*", max_age=timedelta(days=1), timeout=0)
    FreshnessSensor(task_id="no_catalog", pattern="absent:a.b", max_age=timedelta(days=1))

with DAG("killed", schedule=None, default_args=DEFAULTS) as killed:
    op.SyncOperator(task_id="sync", source="killed:a.b", target="mirror:a.b", retries=0)

with DAG("timed_out", schedule=None, default_args=DEFAULTS) as timed_out:
    op.SyncOperator(
        task_id="sync", source="silent:a.b", target="mirror:a.c", retries=0, execution_timeout=timedelta(seconds=2)
    )

with DAG("manual", schedule=None, default_args=DEFAULTS) as manual:
    op.CdcSnapshotOperator(task_id="snapshot", pipelines="tokyo")
    op.CdcRunOperator(task_id="dated", pipelines="tokyo", date="2025-02-13")

if __name__ == "__main__":
    from airflow import __version__
    from airflow.exceptions import AirflowTaskTerminated, AirflowTaskTimeout
    from airflow.providers_manager import ProvidersManager

    print("provider:", ProvidersManager().providers["lakehand"].version)
    try:
        op.MigrateOperator(task_id="undecided", source="lake:old.t", target="mirror:new.t")
    except TypeError as refusal:
        print(refusal)
    if __version__.startswith("2."):
        cases.test(execution_date=TICK)
        manual.test(execution_date=TICK + timedelta(days=2))
    else:
        cases.test(logical_date=TICK)
        manual.test(logical_date=None)
    for dag in (killed, timed_out):
        with suppress(AirflowTaskTerminated, AirflowTaskTimeout):  # In Airflow 2 these end the whole test run.
            dag.test()

"""The assets that the operators update, for other DAGs to schedule on. Airflow 2 calls them datasets."""

from __future__ import annotations

from typing import Literal
from urllib.parse import quote

from lakehand.airflow.moved import Asset


def table_asset(table: str) -> Asset:
    """An Iceberg table, spelt as the operator that writes it spells it: `table_asset("glue:sales.orders")`."""
    return Asset(f"lakehand://table/{quote(table, safe=':')}")


def pipeline_asset(pipeline: str, tier: Literal["bronze", "silver"]) -> Asset:
    """A pipeline, or one table of many that an operator names: `pipeline_asset("shop/public.orders", "bronze")`."""
    return Asset(f"lakehand://pipeline/{quote(pipeline, safe='')}/{tier}")

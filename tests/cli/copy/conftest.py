"""A catalog and a table that PyIceberg writes."""

import pytest
from pyiceberg.catalog.sql import SqlCatalog

import peers
from support.copies import (
    SCHEMA,
    data_files,
    delete_positions,
    rows,
)


@pytest.fixture(scope="module")
def db():
    with peers.duckdb() as connection:
        yield connection


@pytest.fixture
def catalog(tmp_path):
    home = tmp_path / "lakehouse"
    home.mkdir()
    catalog = SqlCatalog("local", uri=f"sqlite:///{home}/catalog.db", warehouse=f"file://{home}")
    catalog.create_namespace("sales")
    return catalog


@pytest.fixture
def orders(catalog):
    """Rows 1, 3 and 4: row 2 is removed by a position delete."""
    table = catalog.create_table("sales.orders", SCHEMA)
    table.append(rows(1, 2, 3))
    [first] = data_files(table)
    table.append(rows(4))
    delete_positions(table, [(first, 1)])
    return table

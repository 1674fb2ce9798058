"""The `cdc` commands. `pipelines` is a name, a pattern, or a list of them. `shop/public.orders` is one table of many.

A `date` is a day, or a time, which stands for its day in each pipeline's time zone.
"""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import TYPE_CHECKING

from lakehand.call import Names, Options, Place, Span, call
from lakehand.errors import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def init(
    source: Place,
    *,
    into: str,
    name: str | None = None,
    location: Place | None = None,
    topics: Names = (),
    property: Mapping[str, str] | None = None,
    schema_registry: str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Looks at a database, a broker or a folder. The result's `configuration` is a pipeline for it, as YAML."""
    return call(
        "cdc init",
        [source],
        options,
        into=into,
        name=name,
        location=location,
        topics=topics,
        property=property,
        schema_registry=schema_registry,
    )


def ingest(
    pipelines: Names,
    *,
    skip_file: Names = (),
    unskip_file: Names = (),
    roll_back: str | None = None,
    skip_gap: bool = False,
    exclude: Names = (),
    allow_empty: bool = False,
    assume_owner: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Captures, if the source is a database or a broker, and applies new change files to the bronze table."""
    return call(
        "cdc ingest",
        [pipelines],
        options,
        skip_file=skip_file,
        unskip_file=unskip_file,
        roll_back=roll_back,
        skip_gap=skip_gap,
        exclude=exclude,
        allow_empty=allow_empty,
        assume_owner=assume_owner,
        dry_run=dry_run,
    )


def reload(
    pipelines: Names,
    *,
    allow_missing: bool = False,
    skip_file: Names = (),
    unskip_file: Names = (),
    exclude: Names = (),
    allow_empty: bool = False,
    assume_owner: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Makes the bronze table again from a new load or from its change files, in place and in one commit."""
    return call(
        "cdc reload",
        [pipelines],
        options,
        allow_missing=allow_missing,
        skip_file=skip_file,
        unskip_file=unskip_file,
        exclude=exclude,
        allow_empty=allow_empty,
        assume_owner=assume_owner,
        dry_run=dry_run,
    )


def snapshot(
    pipelines: Names,
    *,
    date: str | datetime.date | None = None,
    rebuild: bool = False,
    exclude: Names = (),
    allow_empty: bool = False,
    assume_owner: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Writes every live row into one silver day."""
    return call(
        "cdc snapshot",
        [pipelines],
        options,
        date=date,
        rebuild=rebuild,
        exclude=exclude,
        allow_empty=allow_empty,
        assume_owner=assume_owner,
        dry_run=dry_run,
    )


def retain(
    pipelines: Names,
    *,
    date: str | datetime.date | None = None,
    exclude: Names = (),
    allow_empty: bool = False,
    assume_owner: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Drops the silver days that are past their retention."""
    return call(
        "cdc retain",
        [pipelines],
        options,
        date=date,
        exclude=exclude,
        allow_empty=allow_empty,
        assume_owner=assume_owner,
        dry_run=dry_run,
    )


def run(
    pipelines: Names,
    *,
    date: str | datetime.date | None = None,
    rebuild: bool = False,
    skip_file: Names = (),
    unskip_file: Names = (),
    roll_back: str | None = None,
    skip_gap: bool = False,
    exclude: Names = (),
    allow_empty: bool = False,
    assume_owner: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Ingests, writes the day's snapshot and any that were missed, then retains."""
    return call(
        "cdc run",
        [pipelines],
        options,
        date=date,
        rebuild=rebuild,
        skip_file=skip_file,
        unskip_file=unskip_file,
        roll_back=roll_back,
        skip_gap=skip_gap,
        exclude=exclude,
        allow_empty=allow_empty,
        assume_owner=assume_owner,
        dry_run=dry_run,
    )


def status(pipelines: Names, *, exclude: Names = (), allow_empty: bool = False, **options: Unpack[Options]) -> Result:
    """Waiting files, the one that blocks the others, lag, silver days, and which file went into which commit."""
    return call("cdc status", [pipelines], options, exclude=exclude, allow_empty=allow_empty)


def verify(
    pipelines: Names,
    *,
    against_source: bool = False,
    settle: Span | None = None,
    exclude: Names = (),
    allow_empty: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Checks the tables' files, that keys are unique, and if asked the database's rows. A finding raises DriftError."""
    return call(
        "cdc verify",
        [pipelines],
        options,
        against_source=against_source,
        settle=settle,
        exclude=exclude,
        allow_empty=allow_empty,
    )


def release(
    pipelines: Names,
    *,
    exclude: Names = (),
    allow_empty: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Drops the slot and the publication that a pipeline has made in its database."""
    return call("cdc release", [pipelines], options, exclude=exclude, allow_empty=allow_empty, dry_run=dry_run)


def adopt(
    pipeline: str,
    *,
    applied_before: str | datetime.datetime,
    remove_duplicates: bool = False,
    drop_metadata_table: bool = False,
    assume_owner: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Takes over tables that another engine wrote."""
    return call(
        "cdc adopt",
        [pipeline],
        options,
        applied_before=applied_before,
        remove_duplicates=remove_duplicates,
        drop_metadata_table=drop_metadata_table,
        assume_owner=assume_owner,
        dry_run=dry_run,
    )


def convert(
    old: str, new: str, *, assume_owner: bool = False, dry_run: bool = False, **options: Unpack[Options]
) -> Result:
    """Gives the Iceberg pipeline `new` the rows, days and ledger of the Hudi pipeline `old`."""
    return call("cdc convert", [old, new], options, assume_owner=assume_owner, dry_run=dry_run)

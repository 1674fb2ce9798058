"""An operator for each job. Every argument that is not a flag is templated."""

from __future__ import annotations

import datetime
import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from lakehand.airflow.assets import pipeline_asset, table_asset
from lakehand.airflow.moved import AirflowFailException, Asset
from lakehand.airflow.summary import summary
from lakehand.airflow.task import LakehandTask, retried_only_if_useful
from lakehand.call import Names, Place, Span, steps
from lakehand.errors import Result

if TYPE_CHECKING:
    from airflow.sdk import Context
    from typing_extensions import TypeGuard


def _is_known(name: object) -> TypeGuard[str]:
    """Whether `name` names one thing while the DAG is parsed: it is no pattern, template or XCom."""
    return isinstance(name, str) and not re.search(r"[*?]|\{[{%]", name)


class LakehandOperator(LakehandTask):
    """Runs one command. The summary of its result is the XCom, and the extra of each outlet's event.

    A subclass lists the attributes that are the command's arguments and options, and sets them before it calls
    `__init__`. Unless `outlets` is given, the outlets are those of `_assets`.
    """

    command: str
    argument_fields: Sequence[str] = ()
    option_fields: Sequence[str] = ()

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if "outlets" not in kwargs and not any(map(self._option, ("dry_run", "check"))):
            self.outlets = self._assets()

    def execute(self, context: Context) -> Result:
        if not isinstance(self.options or {}, Mapping):
            raise AirflowFailException(f"`options` must be a dict, not {type(self.options).__name__}")
        arguments = [getattr(self, name) for name in self.argument_fields]
        with retried_only_if_useful():
            result = summary(self.hook.run(self.command, *arguments, **self._options(context)))
        self.log.info("Result: %s", json.dumps(result))
        for outlet in self.outlets:
            if isinstance(outlet, Asset):
                context["outlet_events"][outlet].extra = result
        return result

    def _assets(self) -> list[Asset]:
        return []

    def _given_options(self) -> dict[str, object]:
        more = self.options if isinstance(self.options, Mapping) else {}  # an XCom is unknown until the task runs
        own = {name: getattr(self, name) for name in self.option_fields}
        return own | {name.replace("-", "_"): value for name, value in more.items()}

    def _option(self, name: str) -> object:
        return self._given_options().get(name)

    def _options(self, context: Context) -> dict[str, object]:
        return self._given_options()


class InventoryOperator(LakehandOperator):
    command = "inventory"
    argument_fields = ("pattern",)
    option_fields = ("into", "fail_if_stale", "html")
    template_fields = (*LakehandOperator.template_fields, *argument_fields, *option_fields)

    def __init__(
        self,
        *,
        pattern: str,
        into: str | None = None,
        fail_if_stale: Span | None = None,
        html: Place | None = None,
        **kwargs: Any,
    ) -> None:
        self.pattern = pattern
        self.into = into
        self.fail_if_stale = fail_if_stale
        self.html = html
        super().__init__(**kwargs)

    def _assets(self) -> list[Asset]:
        table = self._option("inventory_table") or "iceberg_snapshot_inventory"
        return [table_asset(f"{self.into}.{table}")] if _is_known(self.into) and _is_known(table) else []


class _TransferOperator(LakehandOperator):
    """From `source` to `target`, or from a pattern `into` a catalog."""

    argument_fields = ("source", "target")
    option_fields: Sequence[str] = ("into",)
    template_fields = (*LakehandOperator.template_fields, "source", "target", "into")

    def __init__(
        self, *, source: Place | None, target: Place | None = None, into: str | None = None, **kwargs: Any
    ) -> None:
        self.source = source
        self.target = target
        self.into = into
        super().__init__(**kwargs)

    def _assets(self) -> list[Asset]:
        return [table_asset(self.target)] if _is_known(self.target) else []


class SyncOperator(_TransferOperator):
    command = "sync"


class CopyOperator(_TransferOperator):
    command = "copy"
    option_fields = ("into", "check", "repair", "allow_rewind")

    def __init__(self, *, check: bool = False, repair: bool = False, allow_rewind: bool = False, **kwargs: Any) -> None:
        self.check = check
        self.repair = repair
        self.allow_rewind = allow_rewind
        super().__init__(**kwargs)


class MigrateOperator(_TransferOperator):
    """Migrates `source`, applies a saved `plan`, or goes back by the receipt `undo`.

    A migration of `source` needs `drop_source`: False keeps the source's entries. With `save_plan` it is a dry run.
    With `undo`, `source` may be a pattern for the tables that go back.
    """

    command = "migrate"
    option_fields = ("into", "include", "receipt", "plan", "save_plan", "undo", "drop_source", "keep_source")
    template_fields = (*_TransferOperator.template_fields, "include", "receipt", "plan", "save_plan", "undo")

    def __init__(
        self,
        *,
        source: str | None = None,
        drop_source: bool | None = None,
        include: Names = (),
        receipt: Place | None = None,
        plan: Place | None = None,
        save_plan: Place | None = None,
        undo: Place | None = None,
        **kwargs: Any,
    ) -> None:
        if plan is None and undo is None and (source is None or drop_source is None):
            raise TypeError("MigrateOperator needs `source` and `drop_source`, or else `plan` or `undo`")
        self.drop_source = drop_source
        self.keep_source = drop_source is not None and not drop_source
        self.include = include
        self.receipt = receipt
        self.plan = plan
        self.save_plan = save_plan
        self.undo = undo
        super().__init__(source=source, **kwargs)

    def _given_options(self) -> dict[str, object]:
        return {"dry_run": self.save_plan is not None} | super()._given_options()


class VerifyOperator(LakehandOperator):
    """`table` is a name, a location or a pattern."""

    command = "verify"
    argument_fields = ("table",)
    option_fields = ("exclude", "allow_empty")
    template_fields = (*LakehandOperator.template_fields, "table", "exclude")

    def __init__(self, *, table: Place, exclude: Names = (), allow_empty: bool = False, **kwargs: Any) -> None:
        self.table = table
        self.exclude = exclude
        self.allow_empty = allow_empty
        super().__init__(**kwargs)


class HealthOperator(LakehandOperator):
    """Fails if a table's metadata is at fault. `html` names a page to write."""

    command = "health"
    argument_fields = ("pattern",)
    option_fields = ("orphans", "html", "exclude", "allow_empty")
    template_fields = (*LakehandOperator.template_fields, "pattern", "html", "exclude")

    def __init__(
        self,
        *,
        pattern: str,
        orphans: bool = False,
        html: Place | None = None,
        exclude: Names = (),
        allow_empty: bool = False,
        **kwargs: Any,
    ) -> None:
        self.pattern = pattern
        self.orphans = orphans
        self.html = html
        self.exclude = exclude
        self.allow_empty = allow_empty
        super().__init__(**kwargs)


class MaintainOperator(LakehandOperator):
    """What is not given here comes from the configuration's rules. It changes no row, so it has no default outlet."""

    command = "maintain"
    argument_fields = ("pattern",)
    _templated = (
        "only",
        "where",
        "file_size",
        "max_rewrite",
        "expire_older_than",
        "keep_last",
        "orphans_older_than",
        "max_delete",
        "file_list",
        "exclude",
    )
    option_fields = (*_templated, "allow_empty")
    template_fields = (*LakehandOperator.template_fields, *argument_fields, *_templated)

    def __init__(
        self,
        *,
        pattern: str,
        only: Names | None = None,
        where: str | None = None,
        file_size: str | int | None = None,
        max_rewrite: str | int | None = None,
        expire_older_than: Span | None = None,
        keep_last: int | str | None = None,
        orphans_older_than: Span | None = None,
        max_delete: int | str | None = None,
        file_list: Place | None = None,
        exclude: Names = (),
        allow_empty: bool = False,
        **kwargs: Any,
    ) -> None:
        self.pattern = pattern
        self.only = only
        self.where = where
        self.file_size = file_size
        self.max_rewrite = max_rewrite
        self.expire_older_than = expire_older_than
        self.keep_last = keep_last
        self.orphans_older_than = orphans_older_than
        self.max_delete = max_delete
        self.file_list = file_list
        self.exclude = exclude
        self.allow_empty = allow_empty
        super().__init__(**kwargs)

    def _options(self, context: Context) -> dict[str, object]:
        return super()._options(context) | {"only": steps(self._option("only"))}


class TagOperator(LakehandOperator):
    """Gives the current snapshot of `table`, or the one `at` a REF, the name `tag`. `delete` removes the tag."""

    command = "tag"
    argument_fields = ("table", "tag")
    option_fields = ("at", "keep", "replace", "delete", "assume_owner")
    template_fields = (*LakehandOperator.template_fields, "table", "tag", "at", "keep")

    def __init__(
        self,
        *,
        table: str,
        tag: str,
        at: str | int | datetime.date | None = None,
        keep: Span | None = None,
        replace: bool = False,
        delete: bool = False,
        assume_owner: bool = False,
        **kwargs: Any,
    ) -> None:
        self.table = table
        self.tag = tag
        self.at = at
        self.keep = keep
        self.replace = replace
        self.delete = delete
        self.assume_owner = assume_owner
        super().__init__(**kwargs)


class _CdcOperator(LakehandOperator):
    argument_fields = ("pipelines",)
    template_fields: Sequence[str] = (*LakehandOperator.template_fields, "pipelines")
    tiers: Sequence[Literal["bronze", "silver"]] = ()

    def __init__(self, *, pipelines: Names, **kwargs: Any) -> None:
        self.pipelines = pipelines
        super().__init__(**kwargs)

    def _assets(self) -> list[Asset]:
        names = self.pipelines if isinstance(self.pipelines, (list, tuple)) else [self.pipelines]
        # Work on some of a pipeline's many tables, as on shop/public.orders, updates the pipeline's asset too.
        wholes = [name.partition("/")[0] for name in names if isinstance(name, str)]
        known = dict.fromkeys(name for name in (*names, *wholes) if _is_known(name))
        return [pipeline_asset(name, tier) for name in known for tier in self.tiers]


class _DailyOperator(_CdcOperator):
    """Works on `date`, or else on the day in which the run's data interval ends, in each pipeline's time zone."""

    option_fields = ("date",)
    template_fields = (*_CdcOperator.template_fields, "date")

    def __init__(self, *, date: str | datetime.date | None = None, **kwargs: Any) -> None:
        self.date = date
        super().__init__(**kwargs)

    def _options(self, context: Context) -> dict[str, object]:
        options = self._given_options()
        if options["date"] is None:
            options["date"] = context.get("data_interval_end")
        if options["date"] is None:
            raise AirflowFailException(
                "This run has no data interval, so its day is unknown. That is so of a run that an asset started, or "
                "that was triggered without a logical date. Trigger it with a logical date, or set the task's `date`."
            )
        return options


class CdcIngestOperator(_CdcOperator):
    command = "cdc ingest"
    tiers = ("bronze",)


class CdcSnapshotOperator(_DailyOperator):
    command = "cdc snapshot"
    tiers = ("silver",)


class CdcRetainOperator(_DailyOperator):
    command = "cdc retain"


class CdcRunOperator(_DailyOperator):
    command = "cdc run"
    tiers = ("bronze", "silver")


class CdcVerifyOperator(_CdcOperator):
    command = "cdc verify"

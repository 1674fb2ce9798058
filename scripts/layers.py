"""Holds the C++ source to the layout that docs/architecture.md describes."""

import re
from collections.abc import Iterator
from pathlib import PurePath

# The components under src, lowest first. A file may include its own component and those of the layers below it.
LAYERS = [
    ["base"],
    ["net", "storage", "rows", "avro"],
    ["storage/s3", "parquet", "orc"],
    ["iceberg", "hudi", "changes"],
    ["merge", "catalog", "capture"],
    ["catalog/glue", "catalog/hive", "catalog/rest", "catalog/sql", "capture/kafka", "capture/postgres", "jobs"],
    ["catalog/snowflake"],  # It logs in with the REST catalog's OAuth client.
    ["jobs/*", "doctor"],
    ["jobs/cdc"],  # Its Iceberg tables look after themselves with the steps of jobs/maintain.
    ["report"],
    ["monitor", "config"],
    ["app"],
    ["cli"],
]
# Nearly every file uses these components, so their names stand directly in `lakehand`.
UNQUALIFIED = {"base", "storage", "rows"}
# Formats and jobs reach the world only through interfaces. These are the headers that do it directly.
ADAPTERS = re.compile(r"net/|storage/(s3/|local_store|posix_file)|(catalog|capture)/\w+/")
WITHOUT_ADAPTERS = {"parquet", "orc", "iceberg", "hudi", "changes", "merge", "jobs"}
PRIVATE = re.compile(r"parquet/(internal|splice)/")
# Within jobs/cdc, only a format's own folder may use what matches its pattern. One file chooses among those folders.
TARGETS = {
    "hudi": re.compile(r'\bhudi::|#include "(jobs/cdc/target/)?hudi/'),
    "iceberg": re.compile(r'\b(iceberg|maintain)::|#include "((jobs/cdc/target/)?iceberg|jobs/maintain)/'),
}
CHOOSES_TARGET = PurePath("jobs/cdc/target/formats.cc")

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
# A block that only declares a class of another folder does not count.
NAMESPACE = re.compile(r"^namespace (lakehand[\w:]*) \{(?!\nclass \w+;\n\})", re.MULTILINE)
TRY_IN_INITIALISER = re.compile(r"[{,]\s*\.\w+ = [^;{}]*LH_TRY")


def component_of(path: PurePath) -> str:
    """Each job and each adapter is a component. Any other subfolder belongs to its top-level folder."""
    folders = path.parts[:-1]
    return "/".join(folders[:2] if folders[0] in ("jobs", "catalog", "capture", "storage") else folders[:1])


def layer_of(component: str) -> int | None:
    name = "jobs/*" if component.startswith("jobs/") and component != "jobs/cdc" else component
    return next((number for number, layer in enumerate(LAYERS) if name in layer), None)


def formats_out_of_place(path: PurePath, text: str) -> Iterator[str]:
    """Names each table format that a file of the pipeline uses, although it lies outside that format's folder."""
    if component_of(path) != "jobs/cdc" or path == CHOOSES_TARGET:
        return
    for name, pattern in TARGETS.items():
        if not path.is_relative_to(f"jobs/cdc/target/{name}") and pattern.search(text):
            yield f"uses {name} outside jobs/cdc/target/{name}; go through jobs/cdc/target/target.h"


def problems_in(path: PurePath, text: str) -> Iterator[str]:
    """Says what is wrong with one file. `path` is relative to src."""
    component = component_of(path)
    layer = layer_of(component)
    if layer is None:
        yield f"{component} is in no layer: add it to LAYERS in scripts/layers.py"
        return
    for header in INCLUDE.findall(text):
        used = component_of(PurePath(header))
        if used == component:
            continue
        if (layer_of(used) or 0) >= layer:
            yield f"includes {header}, but {used} is not below {component}"
        elif ADAPTERS.match(header) and path.parts[0] in WITHOUT_ADAPTERS:
            yield f"includes the adapter {header}; take an interface instead"
        elif PRIVATE.match(header):
            yield f"includes {header}, which is private to {used}"
    yield from formats_out_of_place(path, text)
    wanted = "lakehand" if component in UNQUALIFIED else f"lakehand::{PurePath(component).name}"
    for namespace in NAMESPACE.findall(text):
        if namespace != wanted:
            yield f"opens the namespace {namespace}, but its folder's is {wanted}"
    if TRY_IN_INITIALISER.search(text):
        yield "has LH_TRY in a braced initialiser, where its early return skips destructors"

#pragma once

#include "iceberg/update/metadata_edit.h"

// These are the inventory's own rules for the metadata of its two output tables. Neither suits a user's table.

namespace lakehand::inventory {

// Makes a table whose rows are all being replaced unpartitioned and of format version 2, and gives it the columns of
// `wanted`. `wanted` must have every column of the table, and only primitive columns. The table's columns keep their
// ids.
Status ReshapeAdopted(iceberg::MetadataEdit& edit, iceberg::Schema wanted);

// Keeps the history of a table to which `edit` adds a snapshot from growing. Ten snapshots stay, and those that a
// branch or a tag names, until the tag's own age limit. Nothing expires if the table forbids deleting files. Ten
// metadata files stay in the log, unless the table asks for another number.
void LimitHistory(iceberg::MetadataEdit& edit, Time now);

}  // namespace lakehand::inventory

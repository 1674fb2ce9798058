#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "iceberg/spec/metadata_file.h"

namespace lakehand::iceberg {

// A TableChange holds one commit in both forms that catalogs take: a new metadata file, and the changes that lead to
// it. MetadataEdit makes it.
struct TableChange {
  MetadataFile next;  // The next metadata file has not been written yet.
  // `requirements` and `updates` are in the form of the REST catalog specification. The requirements of a new table
  // start with assert-create.
  Json requirements;
  Json updates;
  // `snapshot_id` is the snapshot that the commit adds, if it adds one. If the catalog's reply is lost, this id shows
  // whether the commit was applied.
  std::optional<std::int64_t> snapshot_id;
  // `has_landed` returns whether a later state of the table shows the commit's effects. It serves where the catalog
  // names the metadata file itself and no snapshot is added. It cannot tell this commit from one with the same effects.
  std::function<bool(const TableMetadata& later)> has_landed;
};

// Writes a metadata file. It is gzipped if its name says so, since Iceberg's Java library goes by the name.
Status WriteMetadataFile(ObjectStore& store, const MetadataFile& file);

}  // namespace lakehand::iceberg

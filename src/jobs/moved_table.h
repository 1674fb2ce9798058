#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/spec/metadata_file.h"
#include "iceberg/spec/path_map.h"

// With --moved, a command reads a table whose files no longer lie where its metadata records them.
namespace lakehand::jobs {

// Returns the rules that map the paths in the table's metadata to where the files now lie. There are none unless the
// table was `moved`.
std::vector<iceberg::PathRule> MovesOf(const iceberg::MetadataFile& table, bool moved);
// Returns a read-only view of `store` that finds the table's files by their recorded paths. Returns `store` itself
// unless the table was `moved`.
std::shared_ptr<ObjectStore> StoreForMoved(std::shared_ptr<ObjectStore> store, const iceberg::MetadataFile& table,
                                           bool moved);
// Returns advice on using --moved, or nullopt if the table's metadata file lies under its recorded location.
std::optional<std::string> MovedAdvice(const iceberg::MetadataFile& table);
// Returns `error` with MovedAdvice as its hint, if looking in the wrong place would explain the error.
Error SuggestMoved(Error error, const iceberg::MetadataFile& table);

}  // namespace lakehand::jobs

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/tables.h"
#include "storage/object_store.h"

// In a pattern of folders, {table} and perhaps {schema} each stand for a whole level, as in s3://raw/{schema}/{table}.

namespace lakehand::app {

inline constexpr std::string_view kSchemaPlaceholder = "{schema}";
inline constexpr std::string_view kTablePlaceholder = "{table}";

// Fails with kUsage unless `pattern` is such a pattern.
Status CheckFolderPattern(const std::string& pattern);
// Returns the levels of `pattern` that come before any placeholder.
std::string RootOfPattern(const std::string& pattern);
std::string FolderInPattern(const std::string& pattern, const capture::SourceTable& table);

// An UnlistedSink is told of a folder that cannot be listed. The name that the listing would have given is `*`.
using UnlistedSink = std::function<void(const capture::SourceTable& table, const Error& error)>;

// Returns the tables whose folders match `pattern`, sorted by name. Hidden folders and DMS's own tables are left out.
// With `unlisted`, a folder below the root that cannot be listed is no failure.
Result<std::vector<capture::SourceTable>> FindFolderTables(ObjectStore& store, const std::string& pattern,
                                                           const UnlistedSink& unlisted = {});

}  // namespace lakehand::app

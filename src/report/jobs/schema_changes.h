#pragma once

#include <span>
#include <string>

#include "base/json.h"
#include "iceberg/spec/schema_changes.h"

namespace lakehand::report {

// Returns a phrase such as "renamed amount to total".
std::string SchemaChangeText(const iceberg::SchemaChange& change);
Json SchemaChangesJson(std::span<const iceberg::SchemaChange> changes);

}  // namespace lakehand::report

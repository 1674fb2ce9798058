#pragma once

#include <span>
#include <string>
#include <vector>

#include "iceberg/spec/metadata.h"

namespace lakehand::iceberg {

// Returns a partition spec's fields as people read them, such as "region" and "day(created_at)". A field whose source
// is not a column of `schema` goes by its own name.
std::vector<std::string> PartitionTerms(std::span<const PartitionField> fields, const Schema& schema);

}  // namespace lakehand::iceberg

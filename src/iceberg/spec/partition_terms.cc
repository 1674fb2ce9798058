#include "iceberg/spec/partition_terms.h"

#include <algorithm>

namespace lakehand::iceberg {

std::vector<std::string> PartitionTerms(std::span<const PartitionField> fields, const Schema& schema) {
  std::vector<std::string> terms;
  for (const PartitionField& field : fields) {
    if (field.transform == "void") continue;  // Format version 1 leaves this in place of a removed field.
    const auto source = std::ranges::find(schema.fields, field.source_id, &Field::id);
    const std::string& column = source == schema.fields.end() ? field.name : source->name;
    terms.push_back(field.transform == "identity" ? column : fmt::format("{}({})", field.transform, column));
  }
  return terms;
}

}  // namespace lakehand::iceberg

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "avro/value.h"
#include "iceberg/spec/partitioning.h"

namespace lakehand::iceberg {

// A PartitionRecordReader reads the partitions of one manifest's entries.
class PartitionRecordReader {
 public:
  // Fails with kCorrupt if the table has no such spec. `partitioning` must outlive the reader.
  static Result<PartitionRecordReader> For(const Partitioning& partitioning, std::int64_t spec_id);

  // Returns one value for each field of the spec, in the form of the field's latest type. A value whose type is not
  // known has the form in which it is stored. Fails with kCorrupt if `record` does not fit the spec.
  Result<std::vector<NullableLiteral>> Read(const avro::Value& record);

 private:
  PartitionRecordReader(const PartitionSpec& spec, std::span<const Transform> transforms)
      : spec_(&spec), transforms_(transforms) {}

  Status FindFields(const avro::Type* type);

  const PartitionSpec* spec_;
  std::span<const Transform> transforms_;
  // `places_` has the index of each of the spec's fields in a record of `type_`. A void field has none.
  const avro::Type* type_ = nullptr;
  std::vector<std::optional<std::size_t>> places_;
};

}  // namespace lakehand::iceberg

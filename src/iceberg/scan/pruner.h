#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "iceberg/spec/manifest.h"
#include "iceberg/spec/partitioning.h"
#include "rows/filter.h"

namespace lakehand::iceberg {

// A Pruner rules out the manifests and files in which a filter holds for no row, from their metadata alone. What the
// metadata leaves out rules out nothing: a column without metrics may have any value. It is immutable.
class Pruner {
 public:
  // `filter` names columns of `schema`. `partitioning` must outlive the pruner.
  Pruner(const Filter& filter, const Schema& schema, const Partitioning& partitioning);

  // Returns the parts that an entry needs for MayMatchFile.
  [[nodiscard]] EntryParts PartsNeeded() const;

  // Each of these returns false only if the filter holds for no row. They judge by a manifest's partition summaries, by
  // a file's partition, and by a data file's partition and metrics.
  [[nodiscard]] bool MayMatchManifest(const ManifestFile& manifest) const;
  [[nodiscard]] bool MayMatchPartition(const ManifestEntry& file) const;
  [[nodiscard]] bool MayMatchFile(const ManifestEntry& file) const;

 private:
  // A Column is a primitive column or struct member that the filter reads.
  struct Column {
    std::int64_t id = 0;
    PrimitiveType type;
    bool is_member = false;
  };
  using RangeAt = std::function<ValueRange(std::size_t index)>;

  Filter Bind(const Filter& filter, const Schema& schema, const PartitionSpec& spec);
  [[nodiscard]] bool Evaluate(std::int64_t spec_id, const RangeAt& of_partition, const RangeAt& of_column) const;

  const Partitioning& partitioning_;
  std::vector<Column> columns_;
  // For each spec, the filter is joined with its projections onto the spec's fields. A comparison names either one of
  // `columns_` or a partition field, by its index.
  std::map<std::int64_t, Filter> filter_by_spec_;
};

}  // namespace lakehand::iceberg

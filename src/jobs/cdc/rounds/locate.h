#pragma once

#include <optional>
#include <span>

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/rounds/index_file.h"
#include "jobs/cdc/target/stored_files.h"
#include "merge/key_filter.h"

namespace lakehand::cdc {

struct LocatePlan {
  Rules rules;
  std::string schema;  // The schema is the table's, packed by merge::PackSchema.
  // With `every_key`, all stored keys go to their buckets, to find duplicates. Then `filters`, `batch` and
  // `least_order` are unused.
  bool every_key = false;
  // `batch` holds the keys of the merge's changes. If `filters` is set, a stored key that is not among them is mostly
  // left out, by a merge::KeyFilter.
  bool filters = false;
  std::vector<merge::ShuffleBlock> batch;
  bool uses_indexes = false;  // Some task has an index, in which it looks up the keys of `batch`.
  KeyRange keys;              // Row groups outside this range are not read.
  std::string least_order;    // `least_order` is the least order of the batch's changes, in hexadecimal.
  std::int64_t forget_deletes_before_ms = 0;
  int bucket_bits = 0;
  ReadingSpec reading;
};
LH_JSON_STRUCT(LocatePlan, rules, schema, every_key, filters, batch, uses_indexes, keys, least_order,
               forget_deletes_before_ms, bucket_bits, reading)

struct LocateTask {
  std::uint32_t split = 0;
  StoredFile file;
  // If `index_path` is set, a live file may have an index there, and has `rows` rows.
  std::string index_path;
  std::int64_t rows = 0;
  bool holds_deletes = false;
};
LH_JSON_STRUCT(LocateTask, split, file, index_path, rows, holds_deletes)

// A task of the LocateRound reads the keys of a live file, or of a file of remembered deletes, and sends those that may
// have a change to their buckets. A stored row has no log position, so the bytes of any lasting id take that place.
// A sound index takes the place of the file's keys, and a file in which it finds no row is not opened.
class LocateRound {
 public:
  using Plan = LocatePlan;
  using Task = LocateTask;
  using Output = std::vector<merge::ShuffleBlock>;
  static constexpr std::string_view kName = "cdc.locate";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;

  static Result<std::shared_ptr<LocateRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
  SchemaPtr schema;
  std::optional<merge::KeyFilter> filter;
  IndexLookup lookup;
  FileOpener open_file;

 private:
  Result<bool> LosesToWholeBatch(const StoredFileReader& file, int row_group) const;
  Result<SchemaPtr> OrderColumnsToRead(const StoredFileReader& file, int row_group) const;
  [[nodiscard]] std::vector<KeyedRow> FilterKeys(const StoredKeys& stored) const;
  Status AddRows(const StoredKeys& stored, std::span<const KeyedRow> rows, bool has_orders, std::uint32_t split,
                 merge::ShuffleWriter& blocks) const;
  Status LocateByIndex(const Task& task, std::span<const KeyedRow> rows, merge::ShuffleWriter& blocks) const;
  Status LocateByKeys(const Task& task, merge::ShuffleWriter& blocks) const;
  Status LocateRows(const Task& task, merge::ShuffleWriter& blocks) const;
  Status LocateDeletes(parquet::Reader& file, merge::ShuffleWriter& blocks) const;
};

}  // namespace lakehand::cdc

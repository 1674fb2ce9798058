#include "jobs/cdc/change_batch.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include <arrow/api.h>

#include "changes/names.h"
#include "jobs/cdc/rounds/column_defaults.h"
#include "jobs/cdc/rounds/fitting.h"
#include "merge/evolution.h"

namespace lakehand::cdc {
namespace {

std::int64_t BytesOf(std::span<const MergeInput> inputs) {
  std::int64_t total_bytes = 0;
  for (const MergeInput& input : inputs) total_bytes += input.file.size_bytes;
  return total_bytes;
}

// A column's default must reach no row once the column is excluded or hashed. `schema` may be null.
SchemaPtr WithoutDefaultsOfSecrets(const SchemaPtr& schema, const changes::Source& source) {
  if (!schema || !source.exact_types) return schema;
  arrow::FieldVector columns = schema->fields();
  for (auto& column : columns) {
    if (changes::HasName(source.excluded, column->name(), source) || changes::HasName(source.hashed, column->name()))
      column = column->RemoveMetadata();
  }
  return arrow::schema(std::move(columns));
}

class BatchReader {
 public:
  BatchReader(const Env& env, jobs::WorkerPool& workers, ReadPlan plan, ChangeBatch batch,
              std::vector<InputSummary>& summaries)
      : env_(env), workers_(workers), plan_(std::move(plan)), batch_(std::move(batch)), summaries_(summaries) {}

  Result<ChangeBatch> Read(std::span<const MergeInput> inputs) {
    // The parts are small enough to give every core one.
    part_bytes_ = std::clamp<std::int64_t>((BytesOf(inputs) / workers_.capacity().cores) + 1, 4 << 20, 64 << 20);
    plan_.bucket_bits = batch_.bucket_bits = BucketBitsFor(BytesOf(inputs));
    summaries_.reserve(summaries_.size() + inputs.size());
    const SchemaPtr stored = batch_.schema;
    while (files_taken_ < inputs.size()) LH_TRY(ReadWhileTypesAgree(inputs.subspan(files_taken_)));
    for (const SchemaPtr& types : fallback_types_) batch_.schema = merge::WithFallbackTypes(batch_.schema, types);
    if (batch_.schema) batch_.schema = merge::WithoutUntyped(batch_.schema);
    if (plan_.keeps_defaults && stored) batch_.schema = WithColumnDefaults(batch_.schema, stored, lists_.column_lists);
    if (!inputs.empty()) summaries_.back().seen.column_lists = std::move(lists_.column_lists);
    batch_.order = OrderColumnsOf(batch_.rules, batch_.schema);
    std::ranges::sort(batch_.key_changes);
    return std::move(batch_);
  }

 private:
  // Files are read side by side, each with the types that the table had before. One whose types then clash with an
  // earlier file's is left with all behind it, to be read again as if it had come in a later run. Every wave gets the
  // same types, so that the result does not depend on the memory.
  Status ReadWhileTypesAgree(std::span<const MergeInput> inputs) {
    const SchemaPtr planned = batch_.schema;
    plan_.schema = LH_TRY(merge::PackSchema(planned));
    env_.events.BeginStep("reading changes", BytesOf(inputs), Unit::kBytes);
    bool types_agree = true;
    return jobs::InWavesOfTasks(env_, workers_, inputs, [&](std::span<const MergeInput> wave) -> Status {
      if (types_agree) types_agree = LH_TRY(ReadWave(wave, planned));
      return {};
    });
  }

  // Returns false if it has stopped at a file whose types clash.
  Result<bool> ReadWave(std::span<const MergeInput> wave, const SchemaPtr& planned) {
    std::vector<ReadTask> tasks;
    auto split = static_cast<std::uint32_t>(batch_.run_of_split.size());
    for (const MergeInput& input : wave) split += AddTasks(input, split, tasks);
    auto outputs = LH_TRY(jobs::RunRound<ReadRound>(workers_, plan_, tasks));
    for (std::size_t next = 0; const MergeInput& input : wave) {
      LH_TRY(env_.cancellation.Check());
      InputSummary summary{.content_hash = outputs[next].content_hash};
      if (!tasks[next].reads_rows) ++next;
      const auto parts = std::span(outputs).subspan(next, tasks[next].part.count);
      next += parts.size();
      const Status evolved = EvolveBy(input.file.path, parts);
      if (evolved.Is(ErrorKind::kUnsupported) && batch_.schema && !batch_.schema->Equals(planned)) return false;
      if (!evolved && !plan_.skip_bad_files) return evolved.error();
      if (!evolved) summary.problem = evolved.error().message;
      for (ReadOutput& part : parts) {
        batch_.run_of_split.push_back(input.run);
        batch_.partitions_of_split.emplace_back();
        if (evolved) LH_TRY(Accept(part, summary));
      }
      for (changes::ColumnList& list : std::exchange(summary.seen.column_lists, {})) lists_.Add(std::move(list));
      summaries_.push_back(std::move(summary));
      ++files_taken_;
    }
    return true;
  }

  // Adds a task for each part of a file, and returns their number. The first makes the hash too. If that would mean
  // fetching a large file once more, a task before them does it meanwhile.
  int AddTasks(const MergeInput& input, std::uint32_t first_split, std::vector<ReadTask>& tasks) const {
    const ObjectInfo& file = input.file;
    const bool has_grown = input.from_bytes > 0 || input.until_bytes > 0;
    const int parts = has_grown ? 1 : static_cast<int>(1 + (file.size_bytes / part_bytes_));
    ReadTask task{.split = first_split,
                  .path = file.path,
                  .size_bytes = file.size_bytes,
                  .file_time_us = file.modified.time_since_epoch().count(),
                  .etag = file.etag,
                  .part = {0, parts, input.from_bytes, input.until_bytes},
                  .from_us = input.from_us,
                  .hashes = !plan_.only_events};
    if (task.hashes && parts > 1 && !IsFetchedWhole(file.size_bytes, workers_.capacity().task_bytes)) {
      tasks.emplace_back(task).reads_rows = false;
      task.hashes = false;
    }
    for (; task.part.index < parts; ++task.part.index, ++task.split) {
      tasks.push_back(task);
      task.hashes = false;
    }
    return parts;
  }

  // Evolves the schema by all the parts of a file, or by none.
  Status EvolveBy(const std::string& path, std::span<const ReadOutput> parts) {
    SchemaPtr schema = batch_.schema;
    for (const ReadOutput& part : parts) {
      if (!part.problem.empty()) return Error{ErrorKind::kCorrupt, part.problem, {}};
      if (part.schema.empty() || part.schema == last_schema_) continue;
      const SchemaPtr own = LH_TRY(merge::UnpackSchema(part.schema));
      if (schema) LH_TRY(CheckSameKeySpelling(own, schema).In(path));
      LH_TRY(CheckSameNames(own).In(path));
      schema = LH_TRY(EvolveSchema(schema, own).In(path));
      LH_TRY(CheckSameOrderKind(own, schema).In(path));
    }
    batch_.schema = schema;
    last_schema_ = parts.front().schema;
    return {};
  }

  // Takes in the output of the newest split.
  Status Accept(ReadOutput& part, InputSummary& summary) {
    NumberPartitions(part);
    MoveInto(batch_.blocks, part.blocks);
    MoveInto(batch_.slices, part.slices);
    MoveInto(batch_.key_changes, part.key_changes);
    summary.seen.Add(part.seen);
    batch_.keys.Include(part.keys);
    batch_.least_order = std::min(batch_.least_order, part.least_order);
    batch_.partial_bytes += part.partial_bytes;
    summary.changes += part.changes;
    summary.unordered_deletes += part.unordered_deletes;
    summary.first_event_us = std::min(summary.first_event_us, part.first_event_us);
    summary.last_event_us = std::max(summary.last_event_us, part.last_event_us);
    return part.fallback_types.empty() ? Status() : AddFallbackTypes(part.fallback_types);
  }

  // Each small file may have its nulls in other columns, so only the columns that are new are kept.
  Status AddFallbackTypes(const std::string& packed) {
    const SchemaPtr types = LH_TRY(merge::UnpackSchema(packed));
    arrow::FieldVector columns;
    for (const auto& column : types->fields()) {
      if (fallback_columns_.insert(column->ToString()).second) columns.push_back(column);
    }
    if (!columns.empty()) fallback_types_.push_back(arrow::schema(std::move(columns)));
    return {};
  }

  void NumberPartitions(ReadOutput& part) {
    std::vector<std::int32_t>& numbers = batch_.partitions_of_split.back();
    for (const std::string& name : part.partitions) {
      const auto [known, is_new] = numbers_.try_emplace(name, static_cast<std::int32_t>(batch_.partitions.size()));
      if (is_new) batch_.partitions.push_back(name);
      numbers.push_back(known->second);
    }
    for (merge::RowSlice& slice : part.slices) slice.partition = numbers[slice.partition];
  }

  // The files of a table's first batch are read side by side, each spelling its keys by its own types.
  [[nodiscard]] Status CheckSameKeySpelling(const SchemaPtr& own, const SchemaPtr& table) const {
    for (const std::string& name : batch_.rules.key.fields) {
      const auto here = FindColumn(own, name);
      const auto before = FindColumn(table, name);
      if (here && before) LH_TRY(CheckSameKeyScale(name, table->field(*before)->type(), own->field(*here)->type()));
    }
    return {};
  }

  // With exact types, each file also names a new column in its own way. Reading it again gives it the earlier name.
  [[nodiscard]] Status CheckSameNames(const SchemaPtr& own) const {
    const changes::Source& source = batch_.rules.source;
    if (!source.exact_types || !batch_.schema || own->Equals(*batch_.schema)) return {};
    ColumnFinder in_file(own);
    ColumnFinder in_table(batch_.schema);
    arrow::FieldVector columns = batch_.schema->fields();
    std::erase_if(columns, [&](const auto& column) { return in_file.Find(column->name()).has_value(); });
    changes::MemberIndex unknown_to_it(arrow::struct_(columns));
    for (const std::string& name : own->field_names()) {
      if (in_table.Find(name)) continue;
      const auto same = changes::FindField(unknown_to_it.For(name), name, source);
      if (same) return changes::SameNameError(same->name(), name);
    }
    return {};
  }

  // Each file of a table's first batch also encodes its orders by its own types. An int fits a column of doubles, but
  // the two are encoded differently.
  [[nodiscard]] Status CheckSameOrderKind(const SchemaPtr& own, const SchemaPtr& table) const {
    for (const std::string& name : batch_.rules.source.order_by) {
      const auto has = [&](const SchemaPtr& schema, arrow::Type::type type) {
        const auto index = FindColumn(schema, name);
        return index && schema->field(*index)->type()->id() == type;
      };
      if (!has(own, arrow::Type::INT32) || !has(table, arrow::Type::DOUBLE)) continue;
      return Fail(ErrorKind::kUnsupported, "order-by column '{}' is an int here, and a double in earlier files", name)
          .WithHint("Declare it as double in source.columns.");
    }
    return {};
  }

  const Env& env_;
  jobs::WorkerPool& workers_;
  ReadPlan plan_;
  ChangeBatch batch_;
  std::vector<InputSummary>& summaries_;
  std::int64_t part_bytes_ = 0;
  std::size_t files_taken_ = 0;
  std::unordered_map<std::string, std::int32_t> numbers_;  // The keys are the names of partitions.
  std::string last_schema_;                                // The batch's schema holds this packed one.
  changes::Observations lists_;                            // Only its `column_lists` are used.
  std::vector<SchemaPtr> fallback_types_;
  std::unordered_set<std::string> fallback_columns_;  // These are the names and types in `fallback_types_`.
};

}  // namespace

Result<ChangeBatch> ReadBatch(const Env& env, jobs::WorkerPool& workers, const ReadPlan& plan,
                              const std::vector<MergeInput>& inputs, const SchemaPtr& schema,
                              std::vector<InputSummary>& summaries) {
  ChangeBatch batch{.rules = plan.rules, .key_column = plan.format.key_column};
  batch.schema = WithoutDefaultsOfSecrets(schema, plan.rules.source);
  return BatchReader(env, workers, plan, std::move(batch), summaries).Read(inputs);
}

int BucketBitsFor(std::int64_t input_bytes) {
  return std::clamp(std::bit_width(static_cast<std::uint64_t>(input_bytes >> 16)), 6, 16);
}

}  // namespace lakehand::cdc

#include "jobs/cdc/rounds/read.h"

#include <cmath>
#include <map>
#include <numeric>

#include <arrow/api.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "base/parallel.h"
#include "base/text.h"
#include "changes/names.h"
#include "jobs/cdc/day_columns.h"
#include "jobs/cdc/rounds/column_defaults.h"
#include "jobs/cdc/rounds/fitting.h"
#include "merge/order.h"
#include "merge/slice_writer.h"
#include "rows/arrow_result.h"
#include "storage/file_errors.h"
#include "storage/forwarding_store.h"
#include "storage/whole_file_cache.h"

namespace lakehand::cdc {
namespace {

using merge::EntryKind;

// Labels holds the columns that say, for each change of a batch, what it is.
struct Labels {
  std::shared_ptr<arrow::StringArray> keys;
  std::shared_ptr<arrow::BinaryArray> orders;
  std::shared_ptr<arrow::TimestampArray> event_times;  // `event_times` is null if the batch has none.
  std::shared_ptr<arrow::TimestampArray> source_times;
  std::shared_ptr<arrow::StringArray> positions;
  std::shared_ptr<arrow::BooleanArray> deletes;
  std::shared_ptr<arrow::StringArray> unchanged;
  // A delete's order starts with `filler_order` if the feed has made it up. It is empty if the feed never does that.
  std::string filler_order;
};

template <typename T>
bool Has(const std::shared_ptr<T>& column, std::int64_t row) {
  return column && column->IsValid(row);
}

template <typename Array>
std::int64_t CountNansIn(const arrow::Array& column) {
  const auto& values = static_cast<const Array&>(column);
  return std::count_if(values.begin(), values.end(), [](const auto& value) { return value && std::isnan(*value); });
}

std::int64_t CountNans(const arrow::Array& column) {
  if (column.type_id() == arrow::Type::FLOAT) return CountNansIn<arrow::FloatArray>(column);
  return column.type_id() == arrow::Type::DOUBLE ? CountNansIn<arrow::DoubleArray>(column) : 0;
}

// Returns the hint for a file that lacks a needed column. The file may hold messages that were taken for rows.
std::string FormatHint(const SchemaPtr& columns, changes::Format format) {
  const auto has = [&](std::string_view name) {
    return format != changes::Format::kPostgres && FindColumn(columns, name).has_value();
  };
  if (format != changes::Format::kDebezium && (has("payload") || (has("op") && (has("after") || has("before"))))) {
    return "These look like Debezium's messages. Set source.format to debezium.";
  }
  if (format != changes::Format::kDms && has("data") && has("metadata")) {
    return "These look like the messages of DMS. Set source.format to dms.";
  }
  return "Check the setting that names it. If the column has another name in this file, map it under source.rename.";
}

class ChangeDistributor {
 public:
  ChangeDistributor(const ReadRound& round, const ReadTask& task, std::unique_ptr<RowFormat> format)
      : plan_(round.plan),
        rules_(round.plan.rules),
        task_(task),
        table_schema_(round.schema),
        format_(std::move(format)),
        fitter_(round.schema, rules_.key.fields, *format_),
        blocks_(round.context.scratch, plan_.bucket_bits, ChunkBytes(round.context.env)),
        slice_writer_(round.context.scratch, task.split, ChunkBytes(round.context.env)) {}

  Status Add(const changes::Changes& changes) {
    if (changes.rows->num_rows() == 0) return rules_.source.is_captured ? AddColumns(changes) : Status();
    if (changes.rows->num_rows() > std::numeric_limits<std::uint32_t>::max() - next_slot_) {
      return Fail(ErrorKind::kUnsupported, "it has more than 4 billion rows");
    }
    BatchPtr rows = LH_TRY(WithSourceColumns(changes));
    LH_TRY(CheckColumns(*rows, changes));
    if (plan_.format.has_load_column && changes.is_load) {
      const ArrayPtr marks = LH_TRY(arrow::MakeArrayFromScalar(arrow::BooleanScalar(true), rows->num_rows()));
      rows = LH_TRY(rows->AddColumn(rows->num_columns(), std::string(changes::kSourceLoad), marks));
    }
    // Debezium and PostgreSQL leave out no column, so a change that lacks one was made before it was added.
    if (rules_.source.format == changes::Format::kDebezium || rules_.source.format == changes::Format::kPostgres)
      rows = LH_TRY(WithDefaultedColumns(rows, table_schema_));
    rows = LH_TRY(fitter_.Fit(rows));
    const Labels labels = LH_TRY(Label(rows, changes));
    const BatchPtr partition_columns = LH_TRY(AsStored(rows, plan_.format.partition_columns));
    LH_TRY(format_->StartBatch(partition_columns, labels.event_times));
    std::vector<std::pair<std::int32_t, std::uint32_t>> kept;
    kept.reserve(rows->num_rows());
    for (std::uint32_t row = 0; row < rows->num_rows(); ++row) {
      if (!IsInWindow(labels, row)) continue;
      const merge::KeyEntry entry = LH_TRY(EntryOf(labels, row, changes.is_load));
      const bool is_delete = entry.kind == EntryKind::kDelete;
      if (!is_delete) kept.emplace_back(entry.partition, row);
      if (is_delete && entry.order == merge::kNoOrder) {
        ++output_.unordered_deletes;
      } else if (!least_order_ || entry.order < *least_order_) {
        least_order_ = entry.order;
      }
      ++output_.changes;
      LH_TRY(blocks_.Add(entry));
    }
    if (labels.unchanged) {
      output_.partial_bytes += SizeInMemory(rows);
      rows = LH_TRY(rows->AddColumn(0, kUnchangedColumn, labels.unchanged));
    }
    for (const std::uint32_t row : changes.key_changes) {
      // A longer list would burden the driver. The placeholders of further rows are stored, and counted.
      constexpr std::size_t kMostKeyChanges = 200'000;
      if (!Has(labels.positions, row) || output_.key_changes.size() == kMostKeyChanges) continue;
      output_.key_changes.push_back(labels.positions->GetString(row));
    }
    const ArrayPtr slots = LH_TRY(TakeSlots(rows->num_rows()));
    if (!plan_.format.key_column.empty()) rows = LH_TRY(rows->AddColumn(0, plan_.format.key_column, labels.keys));
    rows = LH_TRY(rows->AddColumn(0, kSlotColumn, slots));
    return slice_writer_.Add(rows, kept, changes.is_load);
  }

  Result<ReadOutput> Finish(changes::Observations seen) {
    seen.caveats.Add(caveats_);
    output_.seen = std::move(seen);
    output_.blocks = LH_TRY(blocks_.Finish());
    output_.slices = LH_TRY(slice_writer_.Finish());
    output_.partitions = format_->TakePartitions();
    const SchemaPtr& schema = fitter_.schema();
    if (!table_schema_ || !schema->Equals(*table_schema_)) output_.schema = LH_TRY(merge::PackSchema(schema));
    output_.fallback_types = LH_TRY(merge::PackSchema(fitter_.fallback_types()));
    if (least_order_) output_.least_order = Hex(*least_order_);
    return std::move(output_);
  }

 private:
  // A chunk is held up to three times over while it is saved in scratch, beside the reader's own memory.
  static std::int64_t ChunkBytes(const Env& env) {
    return std::clamp<std::int64_t>(jobs::TaskBytes(env) / 10, 64 << 10, 16 << 20);
  }

  // The load of an empty table has columns and no row.
  Status AddColumns(const changes::Changes& changes) {
    const BatchPtr rows = LH_TRY(WithSourceColumns(changes));
    LH_TRY(CheckColumns(*rows, changes));
    LH_TRY(fitter_.Fit(rows));
    return {};
  }

  [[nodiscard]] bool Uses(std::string_view column) const {
    return rules_.source.event_time == column || std::ranges::contains(rules_.source.order_by, column);
  }

  Result<BatchPtr> WithSourceColumns(const changes::Changes& changes) const {
    BatchPtr rows = changes.rows;
    const auto is_wanted = [&](std::string_view name) { return Uses(name) && !FindColumn(rows->schema(), name); };
    if (is_wanted(changes::kSourceTime)) {
      const auto feed = std::static_pointer_cast<arrow::TimestampArray>(changes.source_time);
      arrow::TimestampBuilder times(arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), arrow::default_memory_pool());
      LH_TRY(times.Reserve(rows->num_rows()));
      for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
        times.UnsafeAppend(Has(feed, row) ? feed->Value(row) : task_.file_time_us);
      }
      const ArrayPtr column = LH_TRY(times.Finish());
      rows = LH_TRY(rows->AddColumn(rows->num_columns(), std::string(changes::kSourceTime), column));
    }
    if (is_wanted(changes::kSourcePosition)) {
      ArrayPtr column = changes.source_position;
      if (!column) column = LH_TRY(arrow::MakeArrayOfNull(arrow::utf8(), rows->num_rows()));
      rows = LH_TRY(rows->AddColumn(rows->num_columns(), std::string(changes::kSourcePosition), column));
    }
    return rows;
  }

  Status CheckColumns(const arrow::RecordBatch& rows, const changes::Changes& changes) {
    const SchemaPtr& schema = rows.schema();
    const auto require = [&](std::string_view role, const std::string& name) -> Status {
      if (FindColumn(schema, name)) return {};
      return Fail(ErrorKind::kCorrupt, "the {} column '{}' is missing; the columns are {}", role, name,
                  fmt::join(changes.rows->schema()->field_names(), ", "))
          .WithHint(FormatHint(changes.rows->schema(), rules_.source.format));
    };
    const auto require_unless_null = [&](std::string_view role, const std::string& name) -> Status {
      Status present = require(role, name);
      if (present || !changes.is_json) return present;
      if (changes::FindDeclared(rules_.source, name) != nullptr) return {};
      return present.error().WithHint("If the feed leaves it out where it is null, declare it in source.columns.");
    };
    for (const std::string& name : rules_.key.fields) LH_TRY(require("key", name));
    // A delete may have its key alone.
    if (!changes.is_delete || static_cast<const arrow::BooleanArray&>(*changes.is_delete).false_count() > 0) {
      LH_TRY(require_unless_null("event-time", rules_.source.event_time));
      for (const std::string& name : rules_.source.order_by) LH_TRY(require_unless_null("order-by", name));
    }
    for (const std::string& name : kDayColumns) {
      if (const auto index = FindColumn(schema, name); index && plan_.reserves_day_columns) {
        return Fail(ErrorKind::kUnsupported, "column '{}' collides with the partition column '{}'",
                    schema->field(*index)->name(), name)
            .WithHint(fmt::format("Store it under another name, as with `source.rename: {{{0}: source_{0}}}`.", name));
      }
    }
    std::vector<std::string> reserved{kSlotColumn, kUnchangedColumn};
    if (plan_.format.has_load_column) reserved.emplace_back(changes::kSourceLoad);
    for (const std::string& name : reserved) {
      if (!FindColumn(schema, name)) continue;
      return Fail(ErrorKind::kUnsupported, "the column name '{}' is reserved", name)
          .WithHint("Give it another name under source.rename.");
    }
    return {};
  }

  // Keys and orders follow the table's types: 1.5 in a column of two decimals is the key "1.50".
  Result<BatchPtr> AsStored(const BatchPtr& rows, const std::vector<std::string>& names) const {
    const SchemaPtr& schema = fitter_.schema();
    arrow::FieldVector fields;
    for (const std::string& name : names) {
      if (const auto index = FindColumn(schema, name)) fields.push_back(schema->field(*index));
    }
    return Conform(rows, arrow::schema(std::move(fields)));
  }

  Result<Labels> Label(const BatchPtr& rows, const changes::Changes& changes) {
    const BatchPtr keys = LH_TRY(AsStored(rows, rules_.key.fields));
    const BatchPtr orders = LH_TRY(AsStored(rows, rules_.source.order_by));
    output_.keys.Include(*keys->column(0));
    Labels labels;
    labels.keys = std::static_pointer_cast<arrow::StringArray>(LH_TRY(format_->KeysOf(keys->columns())));
    labels.orders = std::static_pointer_cast<arrow::BinaryArray>(LH_TRY(OrdersOf(rules_, orders)));
    const auto time = FindColumn(rows->schema(), rules_.source.event_time);
    if (time && rows->column(*time)->type_id() != arrow::Type::NA) {
      labels.event_times = std::static_pointer_cast<arrow::TimestampArray>(
          LH_TRY(changes::AsTimes(rows->column(*time), rules_.source, rules_.source.event_time, &caveats_)
                     .In(fmt::format("column '{}'", rules_.source.event_time))));
    }
    labels.source_times = std::static_pointer_cast<arrow::TimestampArray>(changes.source_time);
    labels.positions = std::static_pointer_cast<arrow::StringArray>(changes.source_position);
    labels.deletes = std::static_pointer_cast<arrow::BooleanArray>(changes.is_delete);
    labels.unchanged = std::static_pointer_cast<arrow::StringArray>(changes.unchanged);
    for (int i = 0; i < orders->num_columns(); ++i) {
      caveats_.Add(changes::CaveatKind::kNanOrder, orders->column_name(i), CountNans(*orders->column(i)));
    }
    if (rules_.source.format != changes::Format::kDebezium) return labels;
    if (labels.deletes) labels.filler_order = LH_TRY(FillerOrder(*orders));
    return labels;
  }

  // Where PostgreSQL logs only a deleted row's key, Debezium fills the columns that cannot be null with 0 or "".
  Result<std::string> FillerOrder(const arrow::RecordBatch& orders) const {
    const auto index = FindColumn(orders.schema(), rules_.source.order_by.front());
    if (!index || orders.column(*index)->type_id() == arrow::Type::NA) return std::string();
    const auto builder = LH_TRY(arrow::MakeBuilder(orders.column(*index)->type()));
    LH_TRY(builder->AppendEmptyValue());
    const ArrayPtr filler = LH_TRY(builder->Finish());
    return static_cast<const arrow::BinaryArray&>(*LH_TRY(merge::EncodeOrders({filler}))).GetString(0);
  }

  // A change without an event time, such as a delete of a bare key, took place at its source time.
  bool IsInWindow(const Labels& labels, std::int64_t row) {
    std::int64_t time_us = Has(labels.source_times, row) ? labels.source_times->Value(row) : task_.file_time_us;
    // A feed's delete carries the row as it was, and so the event time of an earlier change.
    const bool is_timed_delete = Has(labels.source_times, row) && labels.deletes && labels.deletes->Value(row);
    if (Has(labels.event_times, row))
      time_us = std::max(labels.event_times->Value(row), is_timed_delete ? time_us : kEarliestUs);
    output_.first_event_us = std::min(output_.first_event_us, time_us);
    output_.last_event_us = std::max(output_.last_event_us, time_us);
    return time_us >= task_.from_us && time_us < plan_.until_us;
  }

  Result<merge::KeyEntry> EntryOf(const Labels& labels, std::uint32_t row, bool is_load) {
    if (labels.keys->IsNull(row))
      return AboutRow(row, fmt::format("has no value for the key ({})", fmt::join(rules_.key.fields, ", ")));
    merge::KeyEntry entry{
        .kind = EntryKind::kUpsert, .row = {task_.split, next_slot_ + row}, .key = labels.keys->GetView(row)};
    entry.hash = merge::HashKey(entry.key);
    entry.order = is_load ? merge::kLoadOrder : labels.orders->GetView(row);
    if (Has(labels.positions, row)) entry.position = labels.positions->GetView(row);
    if (Has(labels.unchanged, row)) {
      entry.kind = EntryKind::kPartialUpsert;
      entry.marks = MarksOf(labels.unchanged->GetView(row));
    }
    if (labels.deletes && labels.deletes->Value(row)) {
      entry.kind = EntryKind::kDelete;
      if (!labels.filler_order.empty() && entry.order.starts_with(labels.filler_order)) entry.order = merge::kNoOrder;
    } else {
      const Result<std::int32_t> partition = format_->PartitionOf(row);
      if (!partition) return AboutRow(row, partition.error().message);
      entry.partition = *partition;
    }
    return entry;
  }

  // Numbers the split's lists of unchanged columns from 1. Lists past the first thousand get 0, to bound the memory.
  std::uint16_t MarksOf(std::string_view unchanged) {
    if (const auto known = marks_.find(unchanged); known != marks_.end()) return known->second;
    if (marks_.size() == merge::kMostMarks) return 0;
    const auto number = static_cast<std::uint16_t>(marks_.size() + 1);
    marks_.emplace(unchanged, number);
    return number;
  }

  [[nodiscard]] Error AboutRow(std::uint32_t row, std::string_view problem) const {
    if (task_.part.index > 0) return Fail(ErrorKind::kCorrupt, "a row {}", problem);
    return Fail(ErrorKind::kCorrupt, "row {} {}", next_slot_ + row + 1, problem);
  }

  Result<ArrayPtr> TakeSlots(std::int64_t count) {
    std::vector<std::uint32_t> slots(count);
    std::ranges::iota(slots, next_slot_);
    next_slot_ += count;
    return std::make_shared<arrow::UInt32Array>(count, arrow::Buffer::FromVector(std::move(slots)));
  }

  const ReadPlan& plan_;
  const Rules& rules_;
  const ReadTask& task_;
  SchemaPtr table_schema_;
  std::unique_ptr<RowFormat> format_;
  SchemaFitter fitter_;
  changes::Caveats caveats_;
  merge::ShuffleWriter blocks_;
  merge::SliceWriter slice_writer_;
  std::uint32_t next_slot_ = 0;
  std::optional<std::string> least_order_;
  std::map<std::string, std::uint16_t, std::less<>> marks_;
  ReadOutput output_;
};

// The readers aim at half of this size, which grows with the columns of a wide file.
bool IsUnusuallyLarge(const BatchPtr& rows) {
  constexpr std::int64_t kColumnBytes = 8 << 10;
  return SizeInMemory(rows) > std::max<std::int64_t>(8 << 20, kColumnBytes * rows->num_columns());
}

// The ChangeDistributor works on one batch while the next is decoded, unless the batch is unusually large.
Result<changes::Observations> DistributeChanges(const ReadRound& round, ObjectStore& store, const ObjectInfo& file,
                                                changes::Part part, ChangeDistributor& distributor) {
  std::future<Status> distributing;
  const auto await_distributing = [&] { return distributing.valid() ? distributing.get() : Status(); };
  const auto distribute = [&](const changes::Changes& changes) -> Status {
    LH_TRY(await_distributing());
    LH_TRY(round.context.env.cancellation.Check());
    if (IsUnusuallyLarge(changes.rows)) return distributor.Add(changes);
    distributing = OnIdleCore([&distributor, changes] { return distributor.Add(changes); });
    return {};
  };
  Result<changes::Observations> read =
      changes::ReadChanges(store, file, part, round.plan.rules.source, round.schema,
                           round.plan.only_events ? changes::ChangeSink() : distribute);
  LH_TRY(await_distributing());
  return read;
}

}  // namespace

Result<std::shared_ptr<ReadRound>> ReadRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  SchemaPtr schema = LH_TRY(merge::UnpackSchema(plan.schema));
  return std::make_shared<ReadRound>(context, std::move(plan), std::move(schema));
}

Result<ReadOutput> ReadRound::Run(const Task& task) const {
  ChangeDistributor distributor(*this, task, LH_TRY(MakeRowFormat(plan.format, plan.rules)));
  const ObjectInfo file{task.path, task.size_bytes, Time(Duration(task.file_time_us)), task.etag};
  const bool is_small = task.part.index == 0 && IsFetchedWhole(task.size_bytes, jobs::TaskBytes(context.env));
  const auto held = is_small ? MakeWholeFileCache(context.source, file) : nullptr;
  // Inferring types, looking for events and hashing each pass over a whole file without making a batch.
  const auto store = MakeRouter([&](const std::string& /*path*/) -> Result<ObjectStore*> {
    LH_TRY(context.env.cancellation.Check());
    return held ? held.get() : &context.source;
  });
  Result<changes::Observations> read = changes::Observations();
  if (task.reads_rows) read = DistributeChanges(*this, *store, file, task.part, distributor);
  if (!read && !read.Is(ErrorKind::kCorrupt) && !read.Is(ErrorKind::kUnsupported)) return read.error();
  const std::int64_t hashed_bytes = task.part.until_bytes > 0 ? task.part.until_bytes : task.size_bytes;
  const auto content_hash = task.hashes ? HashContent(*store, task.path, hashed_bytes) : "";
  // A decoder may have taken a cancelled read for damage.
  LH_TRY(context.env.cancellation.Check());
  if (LH_TRY(context.source.Stat(task.path)).etag != task.etag) {
    return Fail(ErrorKind::kConflict, "{} changed while it was read", task.path).WithHint("Run the command again.");
  }
  ReadOutput output;
  if (read) {
    output = LH_TRY(distributor.Finish(*std::move(read)));
  } else {
    const Error error = InFile(read.error(), task.path);
    if (!plan.skip_bad_files) return error;
    output.problem = error.message;
  }
  output.content_hash = LH_TRY(content_hash);
  if (task.reads_rows) context.env.events.Advance(task.size_bytes / task.part.count);
  return output;
}

Result<std::string> HashContent(ObjectStore& store, const std::string& path, std::int64_t size_bytes) {
  constexpr std::int64_t kBlockBytes = 4 << 20;
  const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  std::string block;
  for (std::int64_t offset = 0; offset < size_bytes; offset += kBlockBytes) {
    block.resize(std::min(kBlockBytes, size_bytes - offset));
    LH_TRY(store.GetRange(path, offset, block));
    XXH3_128bits_update(state.get(), block.data(), block.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace lakehand::cdc

#include "jobs/cdc/rounds/locate.h"

#include <algorithm>

#include <arrow/api.h>

#include "base/text.h"
#include "jobs/cdc/remembered_deletes.h"
#include "merge/order.h"
#include "merge/row_slices.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

Result<std::vector<std::string>> KeysToLocate(Scratch& scratch, const LocatePlan& plan) {
  const merge::Buckets all =
      LH_TRY(merge::Buckets::Read(scratch, plan.batch, plan.bucket_bits, {0, 1U << plan.bucket_bits}));
  std::vector<std::string> keys;
  LH_TRY(all.ForEachKey([&](std::span<merge::KeyEntry> entries) {
    keys.emplace_back(entries.front().key);
    return Status();
  }));
  return keys;
}

// Returns those of the sorted `rows` that lie among the `count` from `first_row` on.
std::span<const KeyedRow> KeyedRowsWithin(std::span<const KeyedRow> rows, std::int64_t first_row, std::int64_t count) {
  const auto number = [](const KeyedRow& row) -> std::int64_t { return row.row; };
  return {std::ranges::lower_bound(rows, first_row, {}, number),
          std::ranges::lower_bound(rows, first_row + count, {}, number)};
}

}  // namespace

Result<std::shared_ptr<LocateRound>> LocateRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  SchemaPtr schema = LH_TRY(merge::UnpackSchema(plan.schema));
  std::optional<merge::KeyFilter> filter;
  if (plan.filters) {
    filter = LH_TRY(
        merge::KeyFilter::Of(context.scratch, plan.batch, plan.bucket_bits, context.env.limits.memory_bytes / 4));
  }
  std::vector<std::string> keys;
  if (plan.uses_indexes) keys = LH_TRY(KeysToLocate(context.scratch, plan));
  FileOpener open_file = LH_TRY(MakeFileOpener(context.env, context.source, plan.reading));
  return std::make_shared<LocateRound>(context, std::move(plan), std::move(schema), std::move(filter),
                                       IndexLookup(std::move(keys)), std::move(open_file));
}

// Returns whether the row group's statistics show that none of its rows has a greater order than any change of the
// batch. That is the usual case, and then only the keys need decoding.
Result<bool> LocateRound::LosesToWholeBatch(const StoredFileReader& file, int row_group) const {
  if (plan.every_key || plan.rules.source.order_by.size() != 1) return false;
  const std::string& name = plan.rules.source.order_by.front();
  const TypePtr in_file = file.TypeOf(name);
  const auto in_table = FindColumn(schema, name);
  if (!in_file || !in_table) return false;
  const TypePtr& type = schema->field(*in_table)->type();
  const auto bounds = file.BoundsOf(row_group, name);
  if (!bounds || arrow::is_decimal(type->id()) || !in_file->Equals(type)) return false;
  const auto* text = std::get_if<std::string>(&bounds->max);
  // Other texts may compare as the numbers or times that they spell.
  if (text != nullptr && (name != changes::kSourcePosition || type->id() != arrow::Type::STRING)) return false;
  ArrayPtr greatest;
  if (text != nullptr) {
    greatest = LH_TRY(arrow::MakeArrayFromScalar(arrow::StringScalar(*text), 1));
  } else {
    greatest = LH_TRY(arrow::MakeArrayFromScalar(arrow::Int64Scalar(std::get<std::int64_t>(bounds->max)), 1));
  }
  const ArrayPtr orders = LH_TRY(merge::EncodeOrders({greatest}));
  const std::string order = Hex(static_cast<const arrow::BinaryArray&>(*orders).GetView(0));
  // A change with a stored row's very position must be counted as a tie.
  return text != nullptr ? order < plan.least_order : order <= plan.least_order;
}

// Returns null if the row group's orders do not matter.
Result<SchemaPtr> LocateRound::OrderColumnsToRead(const StoredFileReader& file, int row_group) const {
  if (LH_TRY(LosesToWholeBatch(file, row_group))) return SchemaPtr();
  arrow::FieldVector fields;
  for (const std::string& name : plan.rules.source.order_by) {
    if (const auto index = FindColumn(schema, name)) fields.push_back(schema->field(*index));
  }
  return arrow::schema(std::move(fields));
}

// Returns the rows that pass the filter. Their keys point into `stored`.
std::vector<KeyedRow> LocateRound::FilterKeys(const StoredKeys& stored) const {
  const auto& keys = static_cast<const arrow::StringArray&>(*stored.keys);
  // A loop of nothing but probes has many of their cache misses under way at once.
  std::vector<std::uint64_t> hashes(keys.length());
  for (std::uint32_t row = 0; filter && row < hashes.size(); ++row) hashes[row] = merge::HashKey(keys.GetView(row));
  std::vector<std::uint32_t> passed(hashes.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < hashes.size(); ++row) {
    passed[count] = row;
    count += static_cast<std::size_t>(!filter || filter->MayHold(hashes[row]));
  }
  std::vector<KeyedRow> rows;
  for (const std::uint32_t row : std::span(passed).first(count))
    rows.push_back({stored.batch.first_row + row, keys.GetView(row)});
  return rows;
}

// Sends those of `rows` that are not deleted to their buckets. They must all lie in `stored`.
Status LocateRound::AddRows(const StoredKeys& stored, std::span<const KeyedRow> rows, bool has_orders,
                            std::uint32_t split, merge::ShuffleWriter& blocks) const {
  const StoredBatch& batch = stored.batch;
  std::vector<std::uint32_t> hits;
  std::vector<std::string_view> keys;
  for (const KeyedRow& row : rows) {
    if (std::ranges::binary_search(batch.deleted, row.row - batch.first_row)) continue;
    hits.push_back(row.row - batch.first_row);
    keys.push_back(row.key);
  }
  ArrayPtr orders;
  if (has_orders && !hits.empty()) orders = LH_TRY(OrdersOf(plan.rules, LH_TRY(TakeRows(batch.rows, hits))));
  for (std::size_t i = 0; i < hits.size(); ++i) {
    merge::KeyEntry entry{.row = {split, batch.first_row + hits[i]}, .key = keys[i], .order = merge::kLoadOrder};
    entry.hash = merge::HashKey(entry.key);
    if (orders && !stored.is_from_load(hits[i])) {
      entry.order = static_cast<const arrow::BinaryArray&>(*orders).GetView(static_cast<std::int64_t>(i));
    }
    if (stored.row_ids && stored.row_ids->IsValid(hits[i])) {
      const std::int64_t* id = stored.row_ids->data()->GetValues<std::int64_t>(1) + hits[i];
      entry.position = std::string_view(reinterpret_cast<const char*>(id), sizeof(*id));
    }
    LH_TRY(blocks.Add(entry));
  }
  return context.env.cancellation.Check();
}

// The file still has to say which of the rows are deleted, and to give their orders and ids.
Status LocateRound::LocateByIndex(const Task& task, std::span<const KeyedRow> rows,
                                  merge::ShuffleWriter& blocks) const {
  if (rows.empty()) return {};
  const auto file = LH_TRY(open_file(task.file));
  for (int i = 0; i < std::ssize(file->row_groups()); ++i) {
    if (KeyedRowsWithin(rows, file->row_groups()[i].first_row, file->row_groups()[i].rows).empty()) continue;
    const SchemaPtr order = LH_TRY(OrderColumnsToRead(*file, i));
    LH_TRY(file->ScanKeys(i, KeyFormat(), order, [&](const StoredKeys& stored) {
      const auto within = KeyedRowsWithin(rows, stored.batch.first_row, stored.batch.rows->num_rows());
      return AddRows(stored, within, order != nullptr, task.split, blocks);
    }));
  }
  return {};
}

Status LocateRound::LocateByKeys(const Task& task, merge::ShuffleWriter& blocks) const {
  const auto file = LH_TRY(open_file(task.file));
  for (int i = 0; i < std::ssize(file->row_groups()); ++i) {
    if (!plan.keys.MayOverlap(file->BoundsOf(i, plan.rules.key.fields.front()))) continue;
    const SchemaPtr order = LH_TRY(OrderColumnsToRead(*file, i));
    LH_TRY(file->ScanKeys(i, plan.rules.key, order, [&](const StoredKeys& stored) {
      return AddRows(stored, FilterKeys(stored), order != nullptr, task.split, blocks);
    }));
  }
  return {};
}

Status LocateRound::LocateRows(const Task& task, merge::ShuffleWriter& blocks) const {
  if (task.index_path.empty()) return LocateByKeys(task, blocks);
  const Result<std::vector<KeyedRow>> rows = lookup.FindIn(context.source, task.index_path, task.rows);
  if (rows) return LocateByIndex(task, *rows, blocks);
  if (rows.Is(ErrorKind::kCorrupt)) {
    context.env.events.Warn(
        fmt::format("a key index is damaged, so its file's keys are read instead: {}. Delete it, and a later commit "
                    "writes it again",
                    rows.error().message));
  }
  LH_TRY(context.env.cancellation.Check());
  return LocateByKeys(task, blocks);
}

Status LocateRound::LocateDeletes(parquet::Reader& file, merge::ShuffleWriter& blocks) const {
  const auto first = schema ? FindColumn(schema, plan.rules.source.order_by.front()) : std::nullopt;
  const bool may_be_nan = first && arrow::is_floating(schema->field(*first)->type()->id());
  return file.ScanAll(DeletesSchema(), [&](const BatchPtr& rows) -> Status {
    const auto& keys = static_cast<const arrow::StringArray&>(*rows->column(0));
    const auto& orders = static_cast<const arrow::BinaryArray&>(*rows->column(1));
    const auto& times_ms = static_cast<const arrow::Int64Array&>(*rows->column(2));
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      const std::uint64_t hash = merge::HashKey(keys.GetView(row));
      if (times_ms.Value(row) < plan.forget_deletes_before_ms || (filter && !filter->MayHold(hash))) continue;
      if (may_be_nan && merge::StartsWithNan(orders.GetView(row))) continue;
      LH_TRY(blocks.Add({.hash = hash,
                         .kind = merge::EntryKind::kRememberedDelete,
                         .key = keys.GetView(row),
                         .order = orders.GetView(row)}));
    }
    return {};
  });
}

Result<LocateRound::Output> LocateRound::Run(const Task& task) const {
  merge::ShuffleWriter blocks(context.scratch, plan.bucket_bits,
                              std::min<std::int64_t>(jobs::TaskBytes(context.env) / 8, 16 << 20));
  if (task.holds_deletes) {
    const auto file = LH_TRY(parquet::Reader::Open(context.source, task.file.path, task.file.size_bytes));
    LH_TRY(LocateDeletes(*file, blocks));
  } else {
    LH_TRY(LocateRows(task, blocks));
  }
  context.env.events.Advance(1);
  return blocks.Finish();
}

}  // namespace lakehand::cdc

#include "parquet/writer.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>

#include <arrow/api.h>

#include "base/parallel.h"
#include "parquet/internal/encoder.h"
#include "parquet/internal/guard.h"
#include "parquet/internal/output.h"
#include "parquet/internal/reader_impl.h"
#include "parquet/internal/value_range.h"

namespace lakehand::parquet {
namespace {

// A HeldRows holds rows until their row group is written. `batch` has every column but the constants.
struct HeldRows {
  BatchPtr batch;
  Constants constants;

  [[nodiscard]] const Constant* ConstantOf(const std::string& column) const {
    const auto found = constants.find(column);
    return found == constants.end() ? nullptr : &found->second;
  }
};

Result<std::vector<Chunk>> EncodeColumn(std::span<const HeldRows> held, std::int64_t rows, int column,
                                        const Output& output) {
  const auto& field = output.schema->field(column);
  const Constant* first = held.front().ConstantOf(field->name());
  const auto has_first = [&](const HeldRows& part) {
    const Constant* constant = part.ConstantOf(field->name());
    return constant != nullptr && *constant == *first;
  };
  if (first != nullptr && std::ranges::all_of(held, has_first)) return output.EncodeConstant(column, *first, rows);
  ColumnEncoder encoder = output.EncoderOf(column);
  for (const HeldRows& part : held) {
    const Constant* constant = part.ConstantOf(field->name());
    encoder.Hold(constant == nullptr ? part.batch->GetColumnByName(field->name())
                                     : LH_TRY(Repeat(*constant, field->type(), part.batch->num_rows())));
  }
  return encoder.Finish();
}

Status EachColumnInTurn(std::size_t columns, const std::function<Status(std::size_t)>& encode) {
  for (std::size_t column = 0; column < columns; ++column) LH_TRY(encode(column));
  return {};
}

// The task with the most new rows ends last, so a core may fall idle at any column.
Status EachColumnWithIdleCore(std::size_t columns, const std::function<Status(std::size_t)>& encode) {
  std::atomic<std::size_t> next = 0;
  const auto help = [&]() -> Status {
    for (std::size_t column = next++; column < columns; column = next++) LH_TRY(encode(column));
    return {};
  };
  std::future<Status> helper;  // Its destructor waits for its thread.
  for (std::size_t column = next++; column < columns; column = next++) {
    const bool has_help = helper.valid() && helper.wait_for(std::chrono::seconds(0)) != std::future_status::deferred;
    if (!has_help) helper = OnIdleCore(help);
    LH_TRY(encode(column));
  }
  return helper.valid() ? helper.get() : Status();
}

Result<EncodedRowGroup> EncodeRowGroup(std::span<const HeldRows> held, const Output& output, ColumnLoop loop) {
  constexpr std::int64_t kWorthAThreadValues = 64 << 10;
  EncodedRowGroup group;
  for (const HeldRows& part : held) group.rows += part.batch->num_rows();
  const std::int64_t values = group.rows * output.schema->num_fields();
  if (!loop) loop = values < kWorthAThreadValues ? &EachColumnInTurn : &EachColumnWithIdleCore;
  std::vector<std::vector<Chunk>> by_column(group.rows > 0 ? output.schema->num_fields() : 0);
  const auto encode = [&](int column) -> Status {
    LH_TRY(output.CheckCancellation());
    by_column[column] = LH_TRY(EncodeColumn(held, group.rows, column, output));
    return {};
  };
  LH_TRY(loop(by_column.size(), [&](std::size_t column) {
    return Guard(ErrorKind::kFailed, [&] { return encode(static_cast<int>(column)); });
  }));
  std::vector<Chunk> chunks;
  for (std::vector<Chunk>& leaves : by_column) std::ranges::move(leaves, std::back_inserter(chunks));
  for (const Chunk& chunk : chunks) group.size_bytes += chunk.bytes->size();
  group.chunks = std::make_shared<const std::vector<Chunk>>(std::move(chunks));
  return group;
}

}  // namespace

Result<BatchPtr> ApplyFills(const BatchPtr& stored, const ColumnFills& fills, std::int64_t first_row) {
  if (fills.empty()) return stored;
  arrow::ArrayVector columns = stored->columns();
  for (const auto& [name, fill] : fills) {
    const int column = stored->schema()->GetFieldIndex(name);
    if (column >= 0) columns[column] = LH_TRY(fill(columns[column], first_row));
  }
  return arrow::RecordBatch::Make(stored->schema(), stored->num_rows(), std::move(columns));
}

struct Writer::Impl {
  std::string path;
  Output output;
  std::vector<HeldRows> held;
  std::int64_t held_rows = 0;
  std::int64_t held_bytes = 0;
  double stored_per_held_byte = 0.5;  // This ratio is a guess until a full row group has been written.
  // After a failure the file may end inside a row group, so nothing more can be added.
  std::optional<Error> failure;

  Status Start(ObjectStore& store) {
    if (output.schema->num_fields() == 0 || !output.schema->HasDistinctFieldNames()) {
      return Fail(ErrorKind::kUnsupported, "a Parquet file needs at least one column, and no name twice");
    }
    auto stored = LH_TRY(StoredSchema(*output.schema, output.options));
    output.columns = LH_TRY(ColumnsOf(*stored));
    std::vector<bool> has_statistics;
    for (const Column& column : output.columns) {
      has_statistics.insert(has_statistics.end(), column.leaves.size(),
                            !std::ranges::contains(output.options.without_statistics, column.field->name()));
    }
    auto out = LH_TRY(store.Create(path));
    output.file = std::make_unique<Assembler>(std::move(out), std::move(stored), std::move(has_statistics));
    return {};
  }

  Status Hold(const BatchPtr& batch, const Constants& constants) {
    if (batch->num_rows() == 0) return {};
    arrow::FieldVector varying = output.schema->fields();
    std::erase_if(varying, [&](const auto& field) { return constants.contains(field->name()); });
    const BatchPtr rows = LH_TRY(Conform(batch, arrow::schema(std::move(varying))));
    const std::int64_t row_bytes = (SizeInMemory(rows) / rows->num_rows()) + 1;
    for (std::int64_t taken = 0; taken < rows->num_rows();) {
      const std::int64_t room_rows = ((output.options.row_group_bytes - held_bytes) / row_bytes) + 1;
      const std::int64_t count = std::clamp<std::int64_t>(room_rows, 1, rows->num_rows() - taken);
      held.push_back({rows->Slice(taken, count), constants});
      taken += count;
      held_rows += count;
      held_bytes += count * row_bytes;
      if (held_bytes >= output.options.row_group_bytes || HoldsTooManyArrays()) LH_TRY(Flush());
    }
    return {};
  }

  // An array takes some 512 bytes beside its values. A wide file needs a few batches in each row group all the same.
  [[nodiscard]] bool HoldsTooManyArrays() const {
    constexpr int kMostArrays = 32'768;
    constexpr int kLeastBatches = 64;
    return std::ssize(held) >= std::max(kLeastBatches, kMostArrays / output.schema->num_fields());
  }

  Status Flush() {
    if (held.empty()) return {};
    const EncodedRowGroup group = LH_TRY(EncodeRowGroup(held, output, {}));
    if (held_bytes >= output.options.row_group_bytes) {
      stored_per_held_byte = static_cast<double>(group.size_bytes) / static_cast<double>(held_bytes);
    }
    held.clear();
    held_rows = held_bytes = 0;
    output.file->StartRowGroup(group.rows);
    return output.AddChunks(*group.chunks);
  }

  // Runs `step` unless an earlier one failed, and remembers its failure. The error is made to name `subject`, unless it
  // already names the file being written.
  Status Attempt(const std::string& subject, ErrorKind thrown, const std::function<Status()>& step) {
    if (failure) return *failure;
    const Status status = Guard(thrown, step);
    if (status) return {};
    failure = status.error().message.contains(path) ? status.error() : InFile(status.error(), subject);
    return *failure;
  }

  Status Attempt(const std::function<Status()>& step) { return Attempt(path, ErrorKind::kFailed, step); }
};

Writer::Writer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Writer::~Writer() = default;

Result<std::unique_ptr<Writer>> Writer::Create(ObjectStore& store, const std::string& path, const SchemaPtr& schema,
                                               const WriterOptions& options) {
  auto impl = std::make_unique<Impl>(path, Output{.schema = schema, .options = options});
  LH_TRY(impl->Attempt([&] { return impl->Start(store); }));
  return std::unique_ptr<Writer>(new Writer(std::move(impl)));
}

Status Writer::Append(const BatchPtr& batch, const Constants& constants) {
  return impl_->Attempt([&] { return impl_->Hold(batch, constants); });
}

Result<EncodedRowGroup> Writer::Encode(std::span<const BatchPtr> batches, const ColumnLoop& loop) const {
  auto group = Guard(ErrorKind::kFailed, [&]() -> Result<EncodedRowGroup> {
    std::vector<HeldRows> held;
    for (const BatchPtr& batch : batches) held.emplace_back().batch = LH_TRY(Conform(batch, impl_->output.schema));
    return EncodeRowGroup(held, impl_->output, loop);
  });
  if (!group) return InFile(group.error(), impl_->path);
  return group;
}

Status Writer::AppendEncoded(const EncodedRowGroup& group) {
  return impl_->Attempt([&]() -> Status {
    if (group.rows == 0) return {};
    LH_TRY(impl_->Flush());
    impl_->output.file->StartRowGroup(group.rows);
    return impl_->output.AddChunks(*group.chunks);
  });
}

Status Writer::CopyRowGroup(Reader& from, int row_group, std::span<const std::uint32_t> dropped,
                            const Constants& constants, const ColumnFills& fills) {
  LH_TRY(impl_->Attempt([&] { return impl_->Flush(); }));
  return impl_->Attempt(from.impl().file.path, ErrorKind::kCorrupt,
                        [&] { return SpliceRowGroup(from, row_group, dropped, constants, fills, impl_->output); });
}

std::optional<ChunkValues> Writer::ValuesInLastRowGroup(std::span<const int> path) const {
  const std::optional<int> leaf = LeafAt(impl_->output.columns, path);
  if (!leaf) return std::nullopt;
  const Assembler& file = *impl_->output.file;
  return ChunkValuesOf(file.last_chunk(*leaf), *file.schema().Column(*leaf));
}

std::int64_t Writer::size_bytes() const {
  const double held = static_cast<double>(impl_->held_bytes) * impl_->stored_per_held_byte;
  return impl_->output.file->size_bytes() + static_cast<std::int64_t>(held);
}

std::int64_t Writer::rows() const { return impl_->output.file->rows() + impl_->held_rows; }

Result<FileSummary> Writer::Finish(const std::map<std::string, std::string>& key_values) {
  FileSummary summary;
  LH_TRY(impl_->Attempt([&]() -> Status {
    LH_TRY(impl_->Flush());
    summary = LH_TRY(impl_->output.file->Finish(key_values));
    return {};
  }));
  return summary;
}

}  // namespace lakehand::parquet

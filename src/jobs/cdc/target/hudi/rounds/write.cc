#include "jobs/cdc/target/hudi/rounds/write.h"

#include <arrow/api.h>

#include "hudi/base_file_writer.h"
#include "jobs/cdc/target/hudi/day_partitions.h"

namespace lakehand::cdc {
namespace {

class TaskWriter {
 public:
  TaskWriter(const HudiWriteRound& round, const WriteTask& task)
      : context_(round.context), plan_(round.plan), task_(task) {
    options_ = {.schema = round.schema,
                .partition_values = DayConstants(task.partition, round.schema),
                .bloom_filter = plan_.bloom_filters,
                .resets_commit_time = plan_.resets_commit_time};
    options_.parquet.cancellation = &context_.env.cancellation;
    options_.parquet.codec = plan_.codec;
    options_.parquet.delta_encodings = plan_.delta_encodings;
    options_.parquet.row_group_bytes =
        std::min({jobs::TaskBytes(context_.env) / 4, plan_.file_bytes, options_.parquet.row_group_bytes});
    for (const merge::RowSlice& slice : task.slices) new_rows_ += slice.rows;
    if (plan_.resets_commit_time || task.copied.empty()) return;
    previous_ = hudi::BaseFile::Parse(task.copied.front().path);
    LH_CHECK(previous_.has_value());
  }

  Result<HudiWriteRound::Output> Write() {
    for (const StoredFile& stored : task_.copied) LH_TRY(CopyRowGroup(stored));
    LH_TRY(ForEachNewSlice(context_.scratch, task_,
                           [&](const merge::RowSlice& slice, const BatchPtr& rows) { return Insert(slice, rows); }));
    if (!file_ && written_.empty() && (previous_ || task_.even_if_empty)) {
      LH_TRY(StartFile(task_.even_if_empty ? hudi::kFileToken : hudi::kEmptyFileToken, 0));
    }
    LH_TRY(EndFile());
    if (previous_) {
      hudi::WriteStat& version = written_.front();
      version.deletes = stored_rows_ - (version.rows - version.inserts);
    }
    return std::move(written_);
  }

 private:
  Status CopyRowGroup(const StoredFile& stored) {
    const auto reader = LH_TRY(parquet::Reader::Open(context_.source, stored.path, stored.size_bytes));
    const std::vector<std::uint32_t> dropped = LH_TRY(ReadDroppedRows(context_.scratch, stored));
    stored_rows_ += reader->rows();

    const auto& groups = reader->row_groups();
    const std::int64_t following_rows = &stored == &task_.copied.back() ? new_rows_ : 0;
    for (int i = 0; i < std::ssize(groups); ++i) {
      const std::span<const std::uint32_t> own = RowsWithin(dropped, groups[i].first_row, groups[i].rows);
      if (std::ssize(own) == groups[i].rows) continue;
      LH_TRY(MakeRoom(groups[i].stored_bytes, reader->rows() + new_rows_));
      LH_TRY(IsWorthJoining(groups, i, following_rows) ? file_->ReencodeRowGroup(*reader, i, own)
                                                       : file_->CopyRowGroup(*reader, i, own));
    }
    return {};
  }

  Status Insert(const merge::RowSlice& slice, const BatchPtr& rows) {
    constexpr std::int64_t kStepRows = 16'384;  // The file's size is checked once for this many rows.
    for (std::int64_t first = 0; first < rows->num_rows(); first += kStepRows) {
      const BatchPtr step = rows->Slice(first, kStepRows);
      LH_TRY(MakeRoom(0, new_rows_));
      LH_TRY(file_->Insert(step, slice.from_load, task_.index, std::exchange(inserted_, inserted_ + step->num_rows())));
    }
    return {};
  }

  Status MakeRoom(std::int64_t size_bytes, std::int64_t expected_rows) {
    LH_TRY(context_.env.cancellation.Check());
    if (file_ && file_->size_bytes() + (size_bytes / 2) >= plan_.file_bytes) LH_TRY(EndFile());
    return file_ ? Status() : StartFile(hudi::kFileToken, expected_rows);
  }

  Status StartFile(std::string_view token, std::int64_t expected_rows) {
    const bool is_version = written_.empty() && previous_.has_value();
    const hudi::BaseFile file{task_.partition, is_version ? previous_->file_id : context_.env.ids.Uuid() + "-0",
                              std::string(token), plan_.instant};
    file_ =
        LH_TRY(hudi::BaseFileWriter::Create(context_.target, plan_.location, file,
                                            is_version ? previous_->instant : InstantTime(), options_, expected_rows));
    return {};
  }

  Status EndFile() {
    if (file_) written_.push_back(LH_TRY(std::exchange(file_, nullptr)->Finish()));
    return {};
  }

  const jobs::TaskContext& context_;
  const HudiWritePlan& plan_;
  const WriteTask& task_;
  std::optional<hudi::BaseFile> previous_;  // This is the version that the first file replaces, if any.
  hudi::BaseFileOptions options_;
  std::int64_t new_rows_ = 0;  // `new_rows_` includes the superseded rows.
  std::int64_t stored_rows_ = 0;
  std::int64_t inserted_ = 0;
  std::unique_ptr<hudi::BaseFileWriter> file_;
  std::vector<hudi::WriteStat> written_;
};

}  // namespace

Result<std::shared_ptr<HudiWriteRound>> HudiWriteRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  SchemaPtr schema = LH_TRY(merge::UnpackSchema(plan.schema));
  return std::make_shared<HudiWriteRound>(context, std::move(plan), std::move(schema));
}

Result<HudiWriteRound::Output> HudiWriteRound::Run(const Task& task) const {
  Output written = LH_TRY(TaskWriter(*this, task).Write());
  context.env.events.Advance(1);
  return written;
}

}  // namespace lakehand::cdc

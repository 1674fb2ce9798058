#include "jobs/inspect/cat.h"

#include <algorithm>
#include <atomic>
#include <deque>

#include <arrow/api.h>

#include "base/parallel.h"
#include "jobs/task_memory.h"

namespace lakehand::inspect {
namespace {

// Text can be far larger than the rows in memory, so a batch is formatted in slices of this many values.
constexpr std::int64_t kValuesPerSlice = 256 << 10;

// This failure ends a loop that has done all that it should. The user never sees it.
Error EnoughRows() { return {ErrorKind::kInterrupted, "enough rows have been read"}; }

// A RowPrinter is what the parts share: the output, and how many rows it still takes.
class RowPrinter {
 public:
  RowPrinter(RowOutput& output, std::optional<std::int64_t> limit)
      : output_(output), has_limit_(limit.has_value()), rows_left_(limit.value_or(INT64_MAX)) {}

  [[nodiscard]] RowOutput& output() const { return output_; }
  [[nodiscard]] bool has_limit() const { return has_limit_; }
  [[nodiscard]] std::int64_t rows_left() const { return rows_left_; }
  // Returns whether the last row within the limit has been printed.
  [[nodiscard]] bool is_full() const { return rows_left_ == 0; }

  // Prints `formatted`, which has `rows` rows. If they pass the limit, it prints the start of `batches` instead. Calls
  // must not overlap.
  Status Print(const FormattedRows& formatted, std::int64_t rows, const std::vector<BatchPtr>& batches) {
    if (rows <= rows_left_) {
      LH_TRY(formatted.print());
    } else {
      std::vector<BatchPtr> first;
      rows = 0;
      for (auto batch = batches.begin(); rows < rows_left_; ++batch) {
        first.push_back((*batch)->Slice(0, rows_left_ - rows));
        rows += first.back()->num_rows();
      }
      LH_TRY(LH_TRY(output_.Format(first)).print());
    }
    rows_left_ -= rows;
    return is_full() ? EnoughRows() : Status();
  }

 private:
  RowOutput& output_;
  bool has_limit_;
  std::atomic<std::int64_t> rows_left_;
};

// A PartFormatter gathers the rows of one part into chunks, formats each, and passes it on to be printed in its turn.
class PartFormatter {
 public:
  PartFormatter(RowPrinter& printer, Turn& turn, int workers) : printer_(printer), turn_(turn), workers_(workers) {}

  Status Format(RowSource& source, std::size_t part) {
    Status read = source.Read(part, [&](const BatchPtr& batch) { return Add(batch); });
    LH_TRY(StartChunk());
    while (!chunks_.empty()) LH_TRY(PassOnChunk());
    return read;
  }

 private:
  struct Chunk {
    std::vector<BatchPtr> batches;
    std::int64_t rows = 0;
    std::int64_t bytes = 0;
    FormattedRows formatted;
  };

  struct StartedChunk {
    std::shared_ptr<Chunk> chunk;
    std::future<Status> formatting;
  };

  Status Add(const BatchPtr& batch) {
    const std::int64_t slice_rows = (kValuesPerSlice / std::max(batch->num_columns(), 1)) + 1;
    for (std::int64_t row = 0; row < batch->num_rows(); row += slice_rows) {
      // A part never needs more rows than the limit had left when it started.
      const std::int64_t room_rows = rows_left_at_start_ - part_rows_;
      const BatchPtr slice = batch->Slice(row, std::min(slice_rows, room_rows));
      gathered_.batches.push_back(slice);
      gathered_.rows += slice->num_rows();
      gathered_.bytes += SizeInMemory(slice);
      part_rows_ += slice->num_rows();
      if (part_rows_ == rows_left_at_start_) return EnoughRows();
      if (gathered_.bytes >= printer_.output().chunk_bytes() || gathered_.rows >= printer_.rows_left()) {
        LH_TRY(StartChunk());
      }
    }
    return {};
  }

  // While all later parts wait for this one, or none is left, their cores format its chunks.
  Status StartChunk() {
    if (gathered_.rows == 0) return {};
    auto chunk = std::make_shared<Chunk>(std::exchange(gathered_, {}));
    auto format = [&printer = printer_, chunk]() -> Status {
      chunk->formatted = LH_TRY(printer.output().Format(chunk->batches));
      if (!printer.has_limit()) chunk->batches.clear();
      return {};
    };
    const bool may_borrow = !printer_.has_limit() && turn_.has_come();
    chunks_.push_back({chunk, may_borrow ? OnIdleCore(format) : std::async(std::launch::deferred, format)});
    const auto state = [](const StartedChunk& started) { return started.formatting.wait_for(Duration::zero()); };
    if (state(chunks_.back()) == std::future_status::deferred) chunks_.back().formatting.wait();
    while (!chunks_.empty() &&
           (state(chunks_.front()) == std::future_status::ready || std::ssize(chunks_) > workers_)) {
      LH_TRY(PassOnChunk());
    }
    return {};
  }

  // After a failure, no later chunk is passed on.
  Status PassOnChunk() {
    StartedChunk started = std::move(chunks_.front());
    chunks_.pop_front();
    Status status = started.formatting.get();
    if (status) {
      const std::int64_t held_bytes =
          started.chunk->formatted.held_bytes + (printer_.has_limit() ? started.chunk->bytes : 0);
      status = turn_.Add(held_bytes, [&printer = printer_, chunk = std::move(started.chunk)] {
        return printer.Print(chunk->formatted, chunk->rows, chunk->batches);
      });
    }
    if (!status) chunks_.clear();
    return status;
  }

  RowPrinter& printer_;
  Turn& turn_;
  int workers_;
  std::int64_t rows_left_at_start_ = printer_.rows_left();
  std::int64_t part_rows_ = 0;
  Chunk gathered_;
  std::deque<StartedChunk> chunks_;
};

}  // namespace

int CatWorkers(const Env& env) {
  constexpr std::int64_t kLeastWorkerBytes = 48 << 20;
  return static_cast<int>(
      std::clamp<std::int64_t>(env.limits.memory_bytes / kLeastWorkerBytes, 1, jobs::TasksInFlight(env)));
}

Status Cat(const Env& env, RowSource& source, RowOutput& output, std::optional<std::int64_t> limit) {
  LH_TRY(output.Begin(source.schema()));
  RowPrinter printer(output, limit);
  if (printer.is_full()) return output.End();
  const InOrderOptions options{
      .workers = CatWorkers(env), .held_bytes = env.limits.memory_bytes / 16, .start_slowly = limit.has_value()};
  const Status status = ParallelInOrder(env, source.parts(), options, [&](std::size_t part, Turn& turn) {
    return PartFormatter(printer, turn, options.workers).Format(source, part);
  });
  if (!printer.is_full()) LH_TRY(status);
  return output.End();
}

}  // namespace lakehand::inspect

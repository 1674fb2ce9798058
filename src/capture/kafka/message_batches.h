#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "capture/kafka/decoder_state.h"
#include "changes/typing/batcher.h"

namespace lakehand::kafka {

// MessageBatches gathers one table's edited records into typed rows, and keeps DecodedTable::columns in step.
class MessageBatches {
 public:
  // The table must have its rules. `read_all` passes on the rows of all the table's messages at hand. It is called at
  // most once, and only if a column has no other type. `table` and `held_bytes`, to which the size of each batch is
  // added, must outlive the result.
  static Result<std::unique_ptr<MessageBatches>> Create(DecodedTable& table, changes::RecordReader read_all,
                                                        std::int64_t& held_bytes);
  MessageBatches(const MessageBatches&) = delete;
  MessageBatches& operator=(const MessageBatches&) = delete;

  // After a failure, rows are missing. Later records can still be tried, but Finish must not be called.
  Status Add(const changes::Record& record);
  // Returns the batches in order. The last one has the caveats. Errors are kUsage, since no one record is to blame.
  Result<std::vector<changes::CapturedRows>> Finish(const changes::Observations& seen);

 private:
  MessageBatches(DecodedTable& table, changes::RecordReader read_all, std::int64_t& held_bytes);

  Result<TypePtr> Infer();
  void StartBatch();
  Status AddEvent(const changes::Record& record);
  Status EndBatch();
  [[nodiscard]] Result<BatchPtr> WithOrderingColumns(BatchPtr rows) const;

  DecodedTable& table_;
  const changes::Source& source_;
  changes::RecordReader read_all_;
  std::int64_t& held_bytes_;
  changes::TimeReader times_;
  changes::Caveats caveats_;
  changes::Typing typing_;
  std::optional<Result<TypePtr>> inferred_;

  std::optional<changes::Batcher> batcher_;  // The batcher is set while a batch has rows.
  changes::CapturedRows open_;               // This has the ops and marks of those rows.
  bool has_json_ = false;
  std::vector<changes::CapturedRows> batches_;
};

// Returns rows that have no columns, and only pass on `caveats`.
Result<changes::CapturedRows> RowsOfCaveats(changes::Caveats caveats);

}  // namespace lakehand::kafka

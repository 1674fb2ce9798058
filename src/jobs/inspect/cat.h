#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/env.h"
#include "jobs/inspect/row_source.h"

namespace lakehand::inspect {

using WriteBytes = std::function<Status(std::string_view)>;

// FormattedRows are rows that are ready to be printed.
struct FormattedRows {
  std::int64_t held_bytes = 0;
  std::function<Status()> print;
};

// A RowOutput prints rows in one format. Format does the costly work, on many threads at once. The `print` functions
// that it returns are called one at a time and in order, between Begin and End, or else not at all.
class RowOutput {
 public:
  virtual ~RowOutput() = default;

  virtual Status Begin(const SchemaPtr& schema) = 0;
  // Returns how many bytes of rows Format should be given at once. It gets fewer at the end of a part.
  [[nodiscard]] virtual std::int64_t chunk_bytes() const { return 0; }
  virtual Result<FormattedRows> Format(const std::vector<BatchPtr>& batches) = 0;
  virtual Status End() { return {}; }
};

// Prints the rows of `source`, or the first `limit` of them, in the order of its parts. The parts are read and
// formatted in parallel, but the rows and their order do not depend on that.
Status Cat(const Env& env, RowSource& source, RowOutput& output, std::optional<std::int64_t> limit = std::nullopt);

// Returns how many parts Cat may have under way at once.
int CatWorkers(const Env& env);

}  // namespace lakehand::inspect

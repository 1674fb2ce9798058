#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rows/row_bytes.h"

namespace lakehand::diff {

enum class Change : std::uint8_t { kInsert, kUpdate, kDelete };

// A ChangeSink receives some changes at a time. For each in turn, `rows` has the row before it unless it is an insert,
// and then the row after it unless it is a delete.
using ChangeSink = std::function<Status(std::span<const Change> changes, const BatchPtr& rows)>;
// A LineSink receives whole lines of text, in order.
using LineSink = std::function<Status(std::string_view)>;

// Returns a sink that writes each change as a line of JSON with "change", "before" and "after". It is unset if `lines`
// is. `lines` must outlive it.
ChangeSink AsLines(const LineSink& lines);

// A ChangeBatcher decodes the rows of many changes at a time. `codec` and `sink` must outlive it.
class ChangeBatcher {
 public:
  ChangeBatcher(const RowCodec& codec, const ChangeSink& sink) : codec_(codec), sink_(sink) {}

  // `before` and `after` are encoded rows. An insert's `before` and a delete's `after` must be empty.
  Status Add(Change change, std::string_view before, std::string_view after);
  // Passes on the changes that have been added since the last call.
  Status Flush();

 private:
  const RowCodec& codec_;
  const ChangeSink& sink_;
  std::vector<Change> changes_;
  std::string rows_;
};

}  // namespace lakehand::diff

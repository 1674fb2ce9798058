#include "jobs/diff/change_lines.h"

#include <array>
#include <utility>

#include "base/text.h"
#include "rows/row_text.h"

namespace lakehand::diff {

ChangeSink AsLines(const LineSink& lines) {
  if (!lines) return nullptr;
  return [&lines](std::span<const Change> changes, const BatchPtr& batch) -> Status {
    static constexpr std::array<std::string_view, 3> kNames{"insert", "update", "delete"};
    const std::string objects = LH_TRY(ToJsonLines(batch));
    const std::vector<std::string_view> rows = Split(objects, '\n');
    auto next_row = rows.begin();
    std::string text;
    for (const Change change : changes) {
      text.append(R"({"change":")").append(kNames.at(std::to_underlying(change)));
      text.append(R"(","before":)").append(change == Change::kInsert ? "null" : *next_row++);
      text.append(R"(,"after":)").append(change == Change::kDelete ? "null" : *next_row++);
      text.append("}\n");
    }
    return lines(text);
  };
}

Status ChangeBatcher::Add(Change change, std::string_view before, std::string_view after) {
  constexpr std::size_t kFlushBytes = 128 << 10;
  changes_.push_back(change);
  rows_.append(before).append(after);
  return rows_.size() < kFlushBytes ? Status() : Flush();
}

Status ChangeBatcher::Flush() {
  if (changes_.empty()) return {};
  LH_TRY(sink_(changes_, codec_.Decode(rows_)));
  changes_.clear();
  rows_.clear();
  return {};
}

}  // namespace lakehand::diff

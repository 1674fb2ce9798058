#include "jobs/diff/change_lines.h"

#include <array>
#include <utility>

#include "base/text.h"
#include "rows/row_text.h"

namespace lakehand::diff {

Status ChangeLines::Add(Change change, std::string_view before, std::string_view after) {
  constexpr std::size_t kFlushBytes = 128 << 10;
  changes_.push_back(change);
  rows_.append(before).append(after);
  return rows_.size() < kFlushBytes ? Status() : Flush();
}

Status ChangeLines::Flush() {
  static constexpr std::array<std::string_view, 3> kNames{"insert", "update", "delete"};
  if (changes_.empty()) return {};
  const std::string objects = LH_TRY(ToJsonLines(codec_.Decode(rows_)));
  const std::vector<std::string_view> rows = Split(objects, '\n');
  auto next_row = rows.begin();
  std::string lines;
  for (const Change change : changes_) {
    lines.append(R"({"change":")").append(kNames.at(std::to_underlying(change)));
    lines.append(R"(","before":)").append(change == Change::kInsert ? "null" : *next_row++);
    lines.append(R"(,"after":)").append(change == Change::kDelete ? "null" : *next_row++);
    lines.append("}\n");
  }
  changes_.clear();
  rows_.clear();
  return sink_(lines);
}

}  // namespace lakehand::diff

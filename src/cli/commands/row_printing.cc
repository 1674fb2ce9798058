#include "cli/commands/row_printing.h"

#include <algorithm>

namespace lakehand::cli {

Status PrintLines(app::Session& session, std::string_view lines) {
  if (session.style().width == 0 || lines.empty()) return session.Write(lines);
  std::string shown;
  for (std::size_t begin = 0; begin < lines.size();) {
    const std::size_t end = std::min(lines.find('\n', begin), lines.size());
    shown += report::Printable(lines.substr(begin, end - begin)) + "\n";
    begin = end + 1;
  }
  return session.Write(shown);
}

Result<Json> GatherJsonLines(const std::function<Status(const WriteLines&)>& print, std::string_view hint) {
  constexpr std::size_t kMaxBytes = 64 << 20;
  std::string rows;
  LH_TRY(print([&](std::string_view lines) -> Status {
    rows += lines;
    if (rows.size() <= kMaxBytes) return {};
    return Fail(ErrorKind::kUsage, "the rows are more than the 64 MB that --json holds").WithHint(std::string(hint));
  }));
  std::ranges::replace(rows, '\n', ',');
  if (!rows.empty()) rows.pop_back();
  return ParseJson("[" + rows + "]");
}

}  // namespace lakehand::cli

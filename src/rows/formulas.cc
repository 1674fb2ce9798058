#include "rows/formulas.h"

#include <algorithm>
#include <charconv>
#include <vector>

namespace lakehand {
namespace {

// Returns whether a spreadsheet would run the cell: it starts as a formula does, and is not just a signed number.
bool IsFormula(std::string_view cell) {
  if (cell.starts_with('"')) cell.remove_prefix(1);
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!cell.empty() && is_space(cell.front())) cell.remove_prefix(1);
  if (cell.starts_with('=') || cell.starts_with('@')) return true;
  if (!cell.starts_with('+') && !cell.starts_with('-')) return false;
  cell.remove_prefix(1);
  double number = 0;
  return !cell.empty() && std::from_chars(cell.begin(), cell.end(), number).ptr != cell.end();
}

// Returns the offset at which the text of each formula cell begins.
std::vector<std::size_t> FindFormulas(std::string_view csv) {
  std::vector<std::size_t> starts;
  bool quoted = false;
  for (std::size_t begin = 0, at = 0; at < csv.size(); ++at) {
    if (csv[at] == '"') quoted = !quoted;
    if (quoted || (csv[at] != ',' && csv[at] != '\n')) continue;
    if (IsFormula(csv.substr(begin, at - begin))) starts.push_back(begin + (csv[begin] == '"' ? 1 : 0));
    begin = at + 1;
  }
  return starts;
}

}  // namespace

bool HasFormulas(std::string_view csv) { return !FindFormulas(csv).empty(); }

std::string EscapeFormulas(std::string_view csv) {
  std::string escaped;
  std::size_t done = 0;
  for (const std::size_t start : FindFormulas(csv)) {
    escaped.append(csv.substr(done, start - done)) += '\'';
    done = start;
  }
  return escaped.append(csv.substr(done));
}

}  // namespace lakehand

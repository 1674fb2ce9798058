#include "changes/caveats.h"

#include <algorithm>

namespace lakehand::changes {

void Caveats::Add(CaveatKind kind, std::string_view column, std::int64_t count) {
  const auto is_same = [&](const Caveat& caveat) { return caveat.kind == kind && caveat.column == column; };
  if (const auto found = std::ranges::find_if(all, is_same); found != all.end()) {
    found->count += count;
  } else if (count > 0) {
    all.push_back({kind, std::string(column), count});
  }
}

void Caveats::Add(const Caveats& other) {
  for (const Caveat& caveat : other.all) Add(caveat.kind, caveat.column, caveat.count);
}

}  // namespace lakehand::changes

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/time.h"

// Small parts that the reports on many tables share.

namespace lakehand {

// Counts words, and keeps them in the order in which they first came.
class Tally {
 public:
  void Add(std::string_view word);
  [[nodiscard]] std::string Text() const;  // 2 changed, 1,200 unchanged

 private:
  std::vector<std::pair<std::string, std::int64_t>> counts_;
};

template <typename T>
Json JsonOrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}
Json JsonOrNull(const std::optional<Time>& time);
Json NullIfEmpty(const std::string& text);

}  // namespace lakehand

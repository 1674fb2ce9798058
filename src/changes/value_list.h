#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "changes/value.h"

namespace lakehand::changes {

// A ValueList spells out one row of a file with types, so that it can be read like a row of text.
class ValueList {
 public:
  // The row, which lasts until Clear.
  [[nodiscard]] Value& front() { return values_.front(); }
  void Clear();
  // Refuses a row that has grown past the limit on values.
  [[nodiscard]] Status CheckSize() const;

  // `name` and `text` must last as long as the row. Keep makes a text last.
  void Add(Kind kind, std::string_view name, std::string_view text = {}) { values_.emplace_back(kind, 1, name, text); }
  std::string_view Keep(std::string text) { return texts_.emplace_back(std::move(text)); }
  void AddBoolean(std::string_view name, bool value) { Add(Kind::kBoolean, name, value ? "true" : "false"); }
  void AddNumber(std::string_view name, std::int64_t value);
  void AddNumber(std::string_view name, float value);
  void AddNumber(std::string_view name, double value);

  // The values that are added between these two are the children of an object or an array.
  std::size_t Open(Kind kind, std::string_view name);
  void Close(std::size_t opened) { values_[opened].size = static_cast<std::uint32_t>(values_.size() - opened); }

 private:
  std::vector<Value> values_;
  std::deque<std::string> texts_;
};

}  // namespace lakehand::changes

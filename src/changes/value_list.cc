#include "changes/value_list.h"

#include <cmath>

namespace lakehand::changes {
namespace {

template <typename Real>
std::string Spelled(Real value) {
  if (std::isfinite(value)) return fmt::to_string(value);
  return std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
}

}  // namespace

void ValueList::Clear() {
  values_.clear();
  texts_.clear();
}

Status ValueList::CheckSize() const {
  constexpr std::size_t kMostValues = 4'000'000;
  if (values_.size() <= kMostValues) return {};
  return Fail(ErrorKind::kUnsupported, "a row holds more than {} values", kMostValues);
}

void ValueList::AddNumber(std::string_view name, std::int64_t value) {
  Add(Kind::kNumber, name, Keep(fmt::format_int(value).str()));
}

void ValueList::AddNumber(std::string_view name, float value) { Add(Kind::kNumber, name, Keep(Spelled(value))); }
void ValueList::AddNumber(std::string_view name, double value) { Add(Kind::kNumber, name, Keep(Spelled(value))); }

std::size_t ValueList::Open(Kind kind, std::string_view name) {
  Add(kind, name);
  return values_.size() - 1;
}

}  // namespace lakehand::changes

#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.h"
#include "parquet/reader.h"

// These types describe values of the first key column. They spell a value in hexadecimal that sorts as the values do,
// and of a long text only its start. docs/formats/keys.md fixes that spelling.

namespace lakehand::cdc {

// KeyBounds enclose some values. The default encloses every value, of any type.
struct KeyBounds {
  static KeyBounds Of(const std::optional<parquet::Bounds>& bounds);

  bool is_text = false;
  std::string least;
  std::string greatest = "~";
};
LH_JSON_STRUCT(KeyBounds, is_text, least, greatest)

// A KeyRange covers the values among a merge's changes with a few hundred intervals at most, so that stored files and
// row groups outside them can be skipped. It covers everything once it has met a null, or a type that it does not take.
struct KeyRange {
  // Returns whether `type` is text or an integer.
  static bool Takes(const arrow::DataType& type);

  void Include(const arrow::Array& column);
  void Include(const KeyRange& other);
  void Include(KeyBounds bounds);
  // These return false only if rows with these `bounds` can hold no key of the range.
  [[nodiscard]] bool MayOverlap(const KeyBounds& bounds) const;
  [[nodiscard]] bool MayOverlap(const std::optional<parquet::Bounds>& bounds) const;
  [[nodiscard]] bool RulesOutAnything() const {
    return !intervals.empty() && intervals.begin()->second != KeyBounds().greatest;
  }

  bool is_text = false;
  // This leads from each interval's least value to its greatest. They are disjoint. With none, nothing is ruled out.
  std::map<std::string, std::string> intervals;
};
LH_JSON_STRUCT(KeyRange, is_text, intervals)

}  // namespace lakehand::cdc

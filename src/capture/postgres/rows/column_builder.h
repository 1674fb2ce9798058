#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "capture/postgres/rows/byte_buffer.h"
#include "capture/postgres/rows/types.h"
#include "capture/postgres/rows/value_text.h"
#include "changes/caveats.h"

namespace lakehand::postgres {

// A ColumnBuilder gathers values, given as PostgreSQL's text, into arrays of their captured type.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(const CapturedColumn& column);

  // Returns false if `text` is no value of the column's type. The builder is of no use after that.
  [[nodiscard]] bool Add(std::string_view text);
  // The column must be of text or bytes, and gets these as they are.
  void AddBytes(std::string_view bytes);
  void AddNull();

  // Returns the values since the last call, and adds their caveats to `caveats`.
  Result<ArrayPtr> Take(changes::Caveats& caveats);

 private:
  enum class Form : std::uint8_t {
    kText,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kDecimal,
    kBytes,
    kDate,
    kTimestamp,
    kTime,
    kTimeAsText,
    kUuid,
    kList,
  };

  static Form FormOf(const CapturedColumn& column);
  template <typename Number>
  bool AddNumber(std::string_view text);
  template <typename Count>
  bool AddMoment(Reading (*read)(std::string_view, Count&), std::string_view text, changes::CaveatKind if_beyond);
  bool AddDecimal(std::string_view text);
  bool AddHex(std::string_view text);
  bool AddTimeAsText(std::string_view text);
  bool AddList(std::string_view text);
  void EndValue();
  Result<std::shared_ptr<arrow::Buffer>> TakeValidity();
  Result<std::shared_ptr<arrow::Buffer>> TakeValues();

  std::string name_;
  TypePtr type_;
  Form form_;
  char delimiter_;
  std::size_t width_ = 0;  // This is the size of each value in `values_`, or 0 if `offsets_` tells where they end.
  int precision_ = 0;
  int scale_ = 0;

  std::uint32_t length_ = 0;
  std::vector<std::uint32_t> nulls_;
  ByteBuffer offsets_;
  ByteBuffer values_;  // A boolean takes a whole byte here.
  std::unique_ptr<ColumnBuilder> elements_;
  std::string element_room_;
  changes::Caveats caveats_;
};

}  // namespace lakehand::postgres

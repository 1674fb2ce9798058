#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "capture/postgres/rows/row_builder.h"

namespace lakehand::postgres {

// A CopyDecoder turns lines of COPY's text format into inserts.
class CopyDecoder {
 public:
  // The lines have just the layout's columns. `layout` must outlive the decoder. Each row gets this time and position.
  CopyDecoder(const RowLayout& layout, std::int64_t time_us, std::string position);

  // Takes one line, with its line feed. Fails with kCorrupt if it is malformed, and as RowBuilder::Add does.
  Status Add(std::string_view line);
  RowBuilder& rows() { return rows_; }

 private:
  const RowLayout& layout_;
  std::int64_t time_us_;
  std::string position_;
  RowBuilder rows_;
  std::vector<Cell> cells_;
  std::string unescaped_;
};

}  // namespace lakehand::postgres

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/rows/projection.h"

namespace lakehand::iceberg {

// EncodedKeys holds one key for each of some rows. Two keys have the same bytes exactly if their values are equal. A
// null equals a null, and a NaN equals a NaN.
struct EncodedKeys {
  [[nodiscard]] std::size_t size() const { return hashes.size(); }
  [[nodiscard]] std::string_view Key(std::size_t row) const {
    const std::size_t begin = row == 0 ? 0 : ends[row - 1];
    return {bytes.data() + begin, ends[row] - begin};
  }

  std::string bytes;
  std::vector<std::size_t> ends;
  std::vector<std::uint32_t> hashes;
};

// Returns one column for each of `ids`: the field itself, or the structs that lead to it with no other member. Each is
// taken from the first of `schemas` that has it. Fails unless it is a primitive outside any list or map.
Result<WantedColumns> KeyColumns(std::span<const std::int64_t> ids, std::span<const Schema> schemas);
// Encodes a batch of such columns. Keys are hashed with `seed`.
Result<EncodedKeys> EncodeKeys(const arrow::RecordBatch& batch, std::uint64_t seed);

}  // namespace lakehand::iceberg

#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/object_store.h"

// A key index says in which rows of one data file a key lies, without that file being read. docs/formats/keys.md
// describes it.

namespace lakehand::cdc {

// An IndexEntry stands for one row. `hash` and `check` together take the place of its key.
struct IndexEntry {
  static IndexEntry Of(std::string_view key, std::uint32_t row);
  auto operator<=>(const IndexEntry&) const = default;

  std::uint64_t hash = 0;
  std::uint32_t check = 0;
  std::uint32_t row = 0;
};

// Returns the size of the index of a file with that many rows.
std::int64_t SizeOfIndex(std::int64_t rows);
// `entries` has one entry for each row of the data file, in any order.
Status WriteIndex(ObjectStore& store, const std::string& path, std::vector<IndexEntry> entries);

// A KeyedRow is the number of a row in its file, and its key, which it does not own.
struct KeyedRow {
  std::uint32_t row = 0;
  std::string_view key;
};

// An IndexLookup finds the same keys in many indexes. It is thread-safe.
class IndexLookup {
 public:
  // `keys` must not repeat a key.
  explicit IndexLookup(std::vector<std::string> keys);

  // Returns, in order, the rows that have one of the keys, deleted ones too. `rows` is the data file's count, which
  // decides how much memory this takes. Fails with kCorrupt if a part of the index that it needs is damaged.
  Result<std::vector<KeyedRow>> FindIn(ObjectStore& store, const std::string& path, std::int64_t rows) const;

 private:
  std::vector<std::string> keys_;
  std::vector<IndexEntry> sought_;  // These are sorted, and the `row` of each is an index into `keys_`.
};

}  // namespace lakehand::cdc

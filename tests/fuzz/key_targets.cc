#include <xxhash.h>

#include "jobs/cdc/ranges_file.h"
#include "jobs/cdc/rounds/index_file.h"
#include "memory_store.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

const std::string kFuzzedIndexPath = "s3://lake/index";
constexpr std::uint32_t kFuzzedIndexRows = 300;

Seeds KeyRangesSeeds() {
  const cdc::FileKeysById files{{"a", cdc::FileKeys{7, cdc::KeyBounds{true, "61", "7a"}}}, {"b", cdc::FileKeys()}};
  return {cdc::EncodeRangesFile(files).substr(24)};
}

// The input is what follows the header. It gets a right checksum, so that a mutation reaches the decoder.
Status RunKeyRanges(std::string_view input) {
  const std::string bytes = fmt::format("LHKRNG01{:016x}{}", XXH3_64bits(input.data(), input.size()), input);
  const cdc::FileKeysById files = LH_TRY(cdc::DecodeRangesFile(bytes));
  LH_CHECK(Sure(cdc::DecodeRangesFile(cdc::EncodeRangesFile(files))).size() == files.size());
  return {};
}

Seeds KeyIndexSeeds() {
  std::vector<cdc::IndexEntry> entries;
  for (std::uint32_t row = 0; row < kFuzzedIndexRows; ++row)
    entries.push_back(cdc::IndexEntry::Of(std::to_string(row), row));
  MemoryStore store;
  Sure(cdc::WriteIndex(store, kFuzzedIndexPath, entries));
  return {Sure(store.Get(kFuzzedIndexPath))};
}

// The head gets a right checksum, so that a mutation reaches the bounds of the buckets.
Status RunKeyIndex(std::string_view input) {
  const std::size_t checked_bytes = cdc::SizeOfIndex(kFuzzedIndexRows) - (kFuzzedIndexRows * 16) - 8;
  std::string bytes(input);
  if (bytes.size() >= checked_bytes + 8) {
    const std::uint64_t checksum = XXH3_64bits(bytes.data(), checked_bytes);
    bytes.replace(checked_bytes, 8, reinterpret_cast<const char*>(&checksum), 8);
  }
  MemoryStore store;
  Sure(store.Put(kFuzzedIndexPath, bytes));
  const cdc::IndexLookup lookup(std::vector<std::string>{"0", "1", "2", "150", "299", "absent"});
  const std::vector<cdc::KeyedRow> found = LH_TRY(lookup.FindIn(store, kFuzzedIndexPath, kFuzzedIndexRows));
  for (const cdc::KeyedRow& row : found) LH_CHECK(row.row < kFuzzedIndexRows);
  return {};
}

}  // namespace

std::vector<Target> KeyTargets() {
  return {{"key-ranges", KeyRangesSeeds, RunKeyRanges}, {"key-index", KeyIndexSeeds, RunKeyIndex}};
}

}  // namespace lakehand::fuzz

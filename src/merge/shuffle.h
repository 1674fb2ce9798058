#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/env.h"
#include "base/json.h"
#include "storage/scratch.h"

// Only keys are shuffled; rows stay where they are, in source order, until they are written. A shuffle block is a blob
// of packed key entries, grouped into buckets by hash, so that any range of buckets is one read.

namespace lakehand::merge {

enum class EntryKind : std::uint8_t {
  kStored,  // The entry is a row of the table.
  kRememberedDelete,
  kUpsert,
  kPartialUpsert,  // The entry is an upsert with some values that stand for "unchanged".
  kDelete,
};

// A RowId says where a row is. `split` is the number of its split, which is a stored file or the part of a change file
// that one task reads. `slot` is the row's number in that split.
struct RowId {
  std::uint32_t split = 0;
  std::uint32_t slot = 0;

  auto operator<=>(const RowId&) const = default;
};

inline constexpr std::uint16_t kMostMarks = 1000;  // This is the greatest value of KeyEntry::marks.

// A KeyEntry stands for one stored row, remembered delete or change of a key. It does not own the bytes of its views.
struct KeyEntry {
  std::uint64_t hash = 0;
  EntryKind kind = EntryKind::kStored;
  RowId row;
  std::int32_t partition = 0;  // The partition is the one that an upsert goes to.
  std::string_view key;
  std::string_view order;
  std::string_view position;  // The position is the change's place in the source's log.
  // Two partial upserts of one split leave the same columns unchanged if they have the same `marks`, and it is not 0.
  std::uint16_t marks = 0;
};

// An EntryRank places an entry among the others of its key, in some order.
struct EntryRank {
  std::uint32_t run = 0;
  std::string_view position;
  RowId row;

  auto operator<=>(const EntryRank&) const = default;
};

std::uint64_t HashKey(std::string_view key);

// Appends `entry` to `out`. Its key, order and position must each have at most 65,535 bytes.
void PackEntry(const KeyEntry& entry, std::string& out);
// Returns the entry that was packed at `packed`, and points into those bytes.
KeyEntry UnpackEntry(const char* packed);

// A ShuffleBlock names the blob that a ShuffleWriter has saved, and says how much it holds.
struct ShuffleBlock {
  std::string blob;
  std::int64_t entries = 0;
  std::int64_t size_bytes = 0;
};
LH_JSON_STRUCT(ShuffleBlock, blob, entries, size_bytes)

inline std::int64_t SizeOfBlocks(const std::vector<ShuffleBlock>& blocks) {
  std::int64_t total_bytes = 0;
  for (const ShuffleBlock& block : blocks) total_bytes += block.size_bytes;
  return total_bytes;
}

// A ShuffleWriter packs entries, and saves them in scratch as a shuffle block whenever `limit_bytes` have gathered. The
// top `bucket_bits` bits of an entry's hash choose its bucket. `scratch` must outlive the writer.
class ShuffleWriter {
 public:
  ShuffleWriter(Scratch& scratch, int bucket_bits, std::int64_t limit_bytes);

  // Copies `entry`. Fails with kUnsupported if its key, order or position is longer than 65,535 bytes.
  Status Add(const KeyEntry& entry);
  // Saves the remaining entries, and returns all the shuffle blocks.
  Result<std::vector<ShuffleBlock>> Finish();

 private:
  Status Save();

  Scratch& scratch_;
  int bucket_bits_;
  std::int64_t limit_bytes_;
  std::string packed_;
  std::vector<std::uint32_t> bucket_bytes_;
  std::int64_t entries_ = 0;
  std::vector<ShuffleBlock> blocks_;
};

struct BucketRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};
LH_JSON_STRUCT(BucketRange, first, end)

// A BlockPart says where one shuffle block has its entries of a range of buckets.
struct BlockPart {
  std::string blob;
  std::int64_t offset = 0;
  std::int64_t size_bytes = 0;
};

// Reads the indexes of `blocks`, and returns their parts of `range` that are not empty. `bucket_bits` must be what the
// blocks were written with, and `range` must lie within that many bits' buckets.
Result<std::vector<BlockPart>> FindBlockParts(Scratch& scratch, const std::vector<ShuffleBlock>& blocks,
                                              int bucket_bits, BucketRange range);

// Passes the entries of `parts` to `visit`, and holds at most `limit_bytes` of them at a time, or one part.
Status StreamEntries(const Env& env, Scratch& scratch, std::span<const BlockPart> parts, std::int64_t limit_bytes,
                     const std::function<Status(const KeyEntry&)>& visit);

// A Buckets holds the entries of a range of buckets, read from many shuffle blocks.
class Buckets {
 public:
  static Result<Buckets> Read(Scratch& scratch, std::span<const BlockPart> parts);
  // Reads the parts that FindBlockParts gives.
  static Result<Buckets> Read(Scratch& scratch, const std::vector<ShuffleBlock>& blocks, int bucket_bits,
                              BucketRange range);

  void ForEachHash(const std::function<void(std::uint64_t)>& visit) const;
  // Calls `visit` once for each key, with its entries in no particular order. The entries point into this object.
  Status ForEachKey(const std::function<Status(std::span<KeyEntry>)>& visit) const;

 private:
  std::vector<std::string> slices_;
};

}  // namespace lakehand::merge

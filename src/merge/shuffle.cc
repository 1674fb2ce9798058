#include "merge/shuffle.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <ranges>

#include <xxhash.h>

namespace lakehand::merge {
namespace {

// A Header comes before the key, order and position of each packed entry.
struct [[gnu::packed]] Header {
  std::uint64_t hash;
  std::uint32_t split;
  std::uint32_t slot;
  std::int32_t partition;
  std::uint16_t key_size;
  std::uint16_t order_size;
  std::uint16_t position_size;
  std::uint16_t marks;
  EntryKind kind;

  static Header At(const char* packed) {
    Header header{};
    std::memcpy(&header, packed, sizeof header);
    return header;
  }
  [[nodiscard]] std::size_t entry_size() const { return sizeof(Header) + key_size + order_size + position_size; }
};

template <typename Visit>
void ForEachPacked(std::string_view bytes, Visit visit) {
  while (!bytes.empty()) {
    const Header header = Header::At(bytes.data());
    visit(header, bytes.data());
    bytes.remove_prefix(header.entry_size());
  }
}

std::size_t BucketOf(std::uint64_t hash, int bucket_bits) { return (hash >> 32) >> (32 - bucket_bits); }

// Returns the size of the index that opens a shuffle block: the offset of each bucket, and of the block's end.
std::size_t IndexBytes(int bucket_bits) { return ((std::size_t{1} << bucket_bits) + 1) * sizeof(std::uint32_t); }

using Handle = std::pair<std::uint64_t, const char*>;  // A Handle is an entry's hash and the packed entry.

// Brings equal hashes together. They are spread evenly over their buckets, so one counting pass leaves little to sort.
void GroupByHash(std::vector<Handle>& handles) {
  if (handles.empty()) return;
  const auto [least, greatest] = std::ranges::minmax(handles | std::views::keys);
  const int shift = std::max(0, std::bit_width(greatest - least) - std::bit_width(handles.size()));
  const auto slot_of = [&](const Handle& handle) { return (handle.first - least) >> shift; };
  const std::size_t slots = ((greatest - least) >> shift) + 1;
  std::vector<std::uint32_t> next(slots);
  for (const Handle& handle : handles) ++next[slot_of(handle)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  std::vector<Handle> grouped(handles.size());
  for (const Handle& handle : handles) grouped[next[slot_of(handle)]++] = handle;
  for (std::size_t begin = 0; const std::size_t end : next) {
    if (end - begin > 2) std::ranges::sort(std::span(grouped).subspan(begin, end - begin), {}, &Handle::first);
    begin = end;
  }
  handles = std::move(grouped);
}

Result<std::vector<std::string>> ReadBlockParts(Scratch& scratch, std::span<const BlockPart> parts) {
  std::vector<std::string> slices;
  slices.reserve(parts.size());  // No slice may move while it is read into.
  std::vector<Scratch::Range> reads;
  for (const BlockPart& part : parts) {
    reads.push_back({part.blob, part.offset, slices.emplace_back(part.size_bytes, '\0')});
  }
  LH_TRY(scratch.ReadMany(reads));
  return slices;
}

}  // namespace

std::uint64_t HashKey(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

void PackEntry(const KeyEntry& entry, std::string& out) {
  const auto size_of = [](std::string_view part) { return static_cast<std::uint16_t>(part.size()); };
  const Header header{entry.hash,         entry.row.split,      entry.row.slot,          entry.partition,
                      size_of(entry.key), size_of(entry.order), size_of(entry.position), entry.marks,
                      entry.kind};
  out.append(reinterpret_cast<const char*>(&header), sizeof header);
  out.append(entry.key).append(entry.order).append(entry.position);
}

KeyEntry UnpackEntry(const char* packed) {
  const Header header = Header::At(packed);
  const std::string_view key(packed + sizeof header, header.key_size);
  const std::string_view order(key.end(), header.order_size);
  const std::string_view position(order.end(), header.position_size);
  return {header.hash, header.kind, {header.split, header.slot}, header.partition, key, order, position, header.marks};
}

ShuffleWriter::ShuffleWriter(Scratch& scratch, int bucket_bits, std::int64_t limit_bytes)
    : scratch_(scratch), bucket_bits_(bucket_bits), limit_bytes_(limit_bytes), bucket_bytes_(1U << bucket_bits) {}

Status ShuffleWriter::Add(const KeyEntry& entry) {
  constexpr std::size_t kMaxPartBytes = 0xFFFF;
  if (std::max({entry.key.size(), entry.order.size(), entry.position.size()}) > kMaxPartBytes) {
    return Fail(ErrorKind::kUnsupported, "a key or an order-by value is longer than {} bytes", kMaxPartBytes);
  }
  const std::size_t start = packed_.size();
  PackEntry(entry, packed_);
  bucket_bytes_[BucketOf(entry.hash, bucket_bits_)] += packed_.size() - start;
  ++entries_;
  return std::ssize(packed_) < limit_bytes_ ? Status() : Save();
}

Status ShuffleWriter::Save() {
  if (entries_ == 0) return {};
  const std::size_t index_bytes = IndexBytes(bucket_bits_);
  std::vector<std::uint32_t> offsets(bucket_bytes_.size() + 1, index_bytes);
  std::inclusive_scan(bucket_bytes_.begin(), bucket_bytes_.end(), offsets.begin() + 1, std::plus(), offsets[0]);
  std::string blob(index_bytes + packed_.size(), '\0');
  std::memcpy(blob.data(), offsets.data(), index_bytes);
  ForEachPacked(packed_, [&](const Header& header, const char* packed) {
    std::uint32_t& offset = offsets[BucketOf(header.hash, bucket_bits_)];
    std::memcpy(blob.data() + offset, packed, header.entry_size());
    offset += header.entry_size();
  });
  std::string name = LH_TRY(scratch_.Save(std::move(blob)));
  blocks_.push_back({std::move(name), std::exchange(entries_, 0), std::ssize(packed_)});
  packed_.clear();
  std::ranges::fill(bucket_bytes_, 0);
  return {};
}

Result<std::vector<ShuffleBlock>> ShuffleWriter::Finish() {
  LH_TRY(Save());
  return std::move(blocks_);
}

Result<std::vector<BlockPart>> FindBlockParts(Scratch& scratch, const std::vector<ShuffleBlock>& blocks,
                                              int bucket_bits, BucketRange range) {
  LH_CHECK(range.first <= range.end && range.end <= (1U << bucket_bits));
  constexpr int kBlocksAtOnce = 128;
  std::vector<BlockPart> parts;
  const std::size_t offsets_per_block = range.end - range.first + 1;
  const auto index_offset = static_cast<std::int64_t>(range.first * sizeof(std::uint32_t));
  for (const auto group : std::views::chunk(blocks, kBlocksAtOnce)) {
    std::vector<std::vector<std::uint32_t>> indexes(group.size(), std::vector<std::uint32_t>(offsets_per_block));
    std::vector<Scratch::Range> reads;
    for (const auto [block, index] : std::views::zip(group, indexes)) {
      reads.push_back(
          {block.blob, index_offset, {reinterpret_cast<char*>(index.data()), std::span(index).size_bytes()}});
    }
    LH_TRY(scratch.ReadMany(reads));
    for (const auto [block, index] : std::views::zip(group, indexes)) {
      if (index.back() > index.front()) parts.push_back({block.blob, index.front(), index.back() - index.front()});
    }
  }
  return parts;
}

Status StreamEntries(const Env& env, Scratch& scratch, std::span<const BlockPart> parts, std::int64_t limit_bytes,
                     const std::function<Status(const KeyEntry&)>& visit) {
  while (!parts.empty()) {
    LH_TRY(env.cancellation.Check());
    std::int64_t left_bytes = limit_bytes - parts.front().size_bytes;
    std::size_t count = 1;
    while (count < parts.size() && parts[count].size_bytes <= left_bytes) left_bytes -= parts[count++].size_bytes;
    const std::vector<std::string> slices = LH_TRY(ReadBlockParts(scratch, parts.first(count)));
    for (const std::string& slice : slices) {
      for (std::size_t at = 0; at < slice.size(); at += Header::At(&slice[at]).entry_size()) {
        LH_TRY(visit(UnpackEntry(&slice[at])));
      }
    }
    parts = parts.subspan(count);
  }
  return {};
}

Result<Buckets> Buckets::Read(Scratch& scratch, std::span<const BlockPart> parts) {
  Buckets buckets;
  buckets.slices_ = LH_TRY(ReadBlockParts(scratch, parts));
  return buckets;
}

Result<Buckets> Buckets::Read(Scratch& scratch, const std::vector<ShuffleBlock>& blocks, int bucket_bits,
                              BucketRange range) {
  const std::vector<BlockPart> parts = LH_TRY(FindBlockParts(scratch, blocks, bucket_bits, range));
  return Read(scratch, parts);
}

void Buckets::ForEachHash(const std::function<void(std::uint64_t)>& visit) const {
  for (const std::string& slice : slices_) {
    ForEachPacked(slice, [&](const Header& header, const char* /*packed*/) { visit(header.hash); });
  }
}

Status Buckets::ForEachKey(const std::function<Status(std::span<KeyEntry>)>& visit) const {
  std::vector<Handle> handles;
  for (const std::string& slice : slices_) {
    ForEachPacked(slice, [&](const Header& header, const char* packed) { handles.emplace_back(+header.hash, packed); });
  }
  GroupByHash(handles);
  std::vector<KeyEntry> entries;
  for (auto next = handles.begin(), fetched = next; next != handles.end();) {
    constexpr std::ptrdiff_t kAhead = 16;  // In this order the entries lie all over memory.
    for (; fetched != handles.end() && fetched - next < kAhead; ++fetched) {
      __builtin_prefetch(fetched->second);
      __builtin_prefetch(fetched->second + sizeof(Header));
    }
    const auto end = std::find_if(next, handles.end(), [&](const Handle& other) { return other.first != next->first; });
    if (end - next == 1) {
      KeyEntry only = UnpackEntry(next++->second);
      LH_TRY(visit({&only, 1}));
      continue;
    }
    entries.clear();
    entries.reserve(end - next);
    for (; next != end; ++next) entries.push_back(UnpackEntry(next->second));
    // Different keys may share a hash.
    for (std::span<KeyEntry> rest = entries; !rest.empty();) {
      const std::string_view key = rest.front().key;
      const std::size_t others =
          std::ranges::partition(rest, [&](const KeyEntry& entry) { return entry.key == key; }).size();
      LH_TRY(visit(rest.first(rest.size() - others)));
      rest = rest.last(others);
    }
  }
  return {};
}

}  // namespace lakehand::merge

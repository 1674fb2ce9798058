#include "jobs/cdc/rounds/index_file.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include <xxhash.h>

namespace lakehand::cdc {
namespace {

constexpr std::int64_t kIndexEntryBytes = 16;
static_assert(std::endian::native == std::endian::little && sizeof(IndexEntry) == kIndexEntryBytes);

template <typename T>
std::span<char> IndexBytesOf(std::vector<T>& items) {
  return {reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)};
}

std::uint32_t ChecksumOfIndexBucket(std::span<const IndexEntry> entries) {
  return static_cast<std::uint32_t>(XXH3_64bits(entries.data(), entries.size_bytes()));
}

// An IndexBucket holds the entries from `first` up to `end`.
struct IndexBucket {
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::uint32_t checksum = 0;
};

// An IndexHead is all that comes before the entries: the magic, the number of rows, a word for each bucket, the Bloom
// filter and a checksum.
class IndexHead {
 public:
  static std::int64_t SizeFor(std::int64_t rows) { return 8 * (3 + BucketsFor(rows) + FilterWordsFor(rows)); }

  explicit IndexHead(std::int64_t rows) : rows_(rows), words_(SizeFor(rows) / 8) {}

  [[nodiscard]] std::span<char> bytes() { return IndexBytesOf(words_); }

  // `entries` must be sorted.
  void Fill(std::span<const IndexEntry> entries) {
    words_[0] = kMagic;
    words_[1] = rows_;
    std::size_t end = 0;
    for (std::int64_t bucket = 0; bucket < BucketsFor(rows_); ++bucket) {
      const std::size_t first = end;
      while (end < entries.size() && PlaceOf(entries[end], BucketsFor(rows_)) == bucket) ++end;
      words_[2 + bucket] = (std::uint64_t{ChecksumOfIndexBucket(entries.subspan(first, end - first))} << 32) | end;
    }
    for (const IndexEntry& entry : entries) words_[FilterWordOf(entry)] |= FilterBitsOf(entry);
    words_.back() = Checksum();
  }

  [[nodiscard]] bool IsSound() const {
    for (std::int64_t bucket = 0; bucket < BucketsFor(rows_); ++bucket) {
      if (EndOf(bucket - 1) > EndOf(bucket) || EndOf(bucket) > rows_) return false;
    }
    return words_[0] == kMagic && std::cmp_equal(words_[1], rows_) && words_.back() == Checksum();
  }

  [[nodiscard]] bool MayHold(const IndexEntry& key) const {
    return (words_[FilterWordOf(key)] & FilterBitsOf(key)) == FilterBitsOf(key);
  }

  [[nodiscard]] IndexBucket BucketOf(const IndexEntry& key) const {
    const std::int64_t bucket = PlaceOf(key, BucketsFor(rows_));
    return {EndOf(bucket - 1), EndOf(bucket), static_cast<std::uint32_t>(words_[2 + bucket] >> 32)};
  }

 private:
  static constexpr std::uint64_t kMagic = 0x3130'5844'494B'484C;  // Its bytes spell LHKIDX01.

  static std::int64_t BucketsFor(std::int64_t rows) { return (rows / 256) + 1; }
  static std::int64_t FilterWordsFor(std::int64_t rows) { return (rows / 6) + 1; }
  // The place rises with the hash.
  static std::int64_t PlaceOf(const IndexEntry& key, std::int64_t places) {
    return static_cast<std::int64_t>(((key.hash >> 32) * places) >> 32);
  }
  static std::uint64_t FilterBitsOf(const IndexEntry& key) {
    const auto bit = [&](int shift) { return std::uint64_t{1} << ((key.check >> shift) & 63); };
    return bit(0) | bit(6) | bit(12) | bit(18) | bit(24);
  }

  [[nodiscard]] std::int64_t FilterWordOf(const IndexEntry& key) const {
    return 2 + BucketsFor(rows_) + PlaceOf(key, FilterWordsFor(rows_));
  }
  [[nodiscard]] std::int64_t EndOf(std::int64_t bucket) const {
    return bucket < 0 ? 0 : static_cast<std::uint32_t>(words_[2 + bucket]);
  }
  [[nodiscard]] std::uint64_t Checksum() const { return XXH3_64bits(words_.data(), 8 * (words_.size() - 1)); }

  std::int64_t rows_;
  std::vector<std::uint64_t> words_;
};

// Returns how many of the sorted `keys`, from the first on, are worth one request for all their buckets.
std::size_t KeysOfOneIndexRead(const IndexHead& head, std::span<const IndexEntry> keys) {
  constexpr std::int64_t kCheapGapEntries = (64 << 10) / kIndexEntryBytes;
  constexpr std::int64_t kMostEntries = (4 << 20) / kIndexEntryBytes;
  const std::int64_t first = head.BucketOf(keys.front()).first;
  std::size_t count = 1;
  for (; count < keys.size(); ++count) {
    const IndexBucket next = head.BucketOf(keys[count]);
    if (next.first - head.BucketOf(keys[count - 1]).end > kCheapGapEntries || next.end - first > kMostEntries) break;
  }
  return count;
}

Error DamagedIndex(const std::string& path) { return Fail(ErrorKind::kCorrupt, "{} fails its checks", path); }

}  // namespace

IndexEntry IndexEntry::Of(std::string_view key, std::uint32_t row) {
  const XXH128_hash_t whole = XXH3_128bits(key.data(), key.size());
  return {whole.high64, static_cast<std::uint32_t>(whole.low64), row};
}

std::int64_t SizeOfIndex(std::int64_t rows) { return IndexHead::SizeFor(rows) + (rows * kIndexEntryBytes); }

Status WriteIndex(ObjectStore& store, const std::string& path, std::vector<IndexEntry> entries) {
  std::ranges::sort(entries);
  IndexHead head(std::ssize(entries));
  head.Fill(entries);
  const auto writer = LH_TRY(store.Create(path));
  LH_TRY(writer->Append(std::string_view(head.bytes())));
  LH_TRY(writer->Append(std::string_view(IndexBytesOf(entries))));
  return writer->Finish();
}

IndexLookup::IndexLookup(std::vector<std::string> keys) : keys_(std::move(keys)) {
  for (std::uint32_t i = 0; i < keys_.size(); ++i) sought_.push_back(IndexEntry::Of(keys_[i], i));
  std::ranges::sort(sought_);
}

Result<std::vector<KeyedRow>> IndexLookup::FindIn(ObjectStore& store, const std::string& path,
                                                  std::int64_t rows) const {
  IndexHead head(rows);
  LH_TRY(store.GetRange(path, 0, head.bytes()));
  if (!head.IsSound()) return DamagedIndex(path);
  std::vector<IndexEntry> likely;
  for (const IndexEntry& key : sought_) {
    if (head.MayHold(key) && head.BucketOf(key).first < head.BucketOf(key).end) likely.push_back(key);
  }
  std::vector<KeyedRow> found;
  for (std::span<const IndexEntry> rest = likely; !rest.empty();) {
    const std::span<const IndexEntry> keys = rest.first(KeysOfOneIndexRead(head, rest));
    rest = rest.subspan(keys.size());
    const std::int64_t first = head.BucketOf(keys.front()).first;
    std::vector<IndexEntry> held(head.BucketOf(keys.back()).end - first);
    LH_TRY(store.GetRange(path, IndexHead::SizeFor(rows) + (first * kIndexEntryBytes), IndexBytesOf(held)));
    for (const IndexEntry& key : keys) {
      const IndexBucket bucket = head.BucketOf(key);
      const auto entries = std::span<const IndexEntry>(held).subspan(bucket.first - first, bucket.end - bucket.first);
      if (ChecksumOfIndexBucket(entries) != bucket.checksum) return DamagedIndex(path);
      for (const IndexEntry& entry : entries) {
        if (entry.hash == key.hash && entry.check == key.check) found.push_back({entry.row, keys_[key.row]});
      }
    }
  }
  std::ranges::sort(found, {}, &KeyedRow::row);
  if (!found.empty() && found.back().row >= rows) return DamagedIndex(path);
  return found;
}

}  // namespace lakehand::cdc

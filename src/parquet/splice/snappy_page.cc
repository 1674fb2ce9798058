#include "parquet/splice/snappy_page.h"

#include <algorithm>
#include <array>
#include <cstring>

// Literals and copies follow each other at random, so the usual ones share a path without a branch.

namespace lakehand::parquet {
namespace {

constexpr std::uint32_t kMoveBytes = 32;  // This many bytes are moved for any element that is no longer.
constexpr std::size_t kSlackBytes = 2UZ * kMoveBytes;
constexpr std::uint32_t kLongestInTag = 60;  // The length of a longer literal follows its tag.
constexpr int kIndexStepBits = 4;

// A Tag holds what the first byte of an element says.
struct Tag {
  std::uint32_t offset_mask = 0;  // It selects a copy's offset from the four bytes that follow.
  std::uint16_t offset_high = 0;
  std::uint8_t length = 0;
  std::uint8_t least_offset = 0;  // A copy with a lesser offset repeats its own bytes.
  std::uint8_t stored_bytes = 0;
};

constexpr std::array<Tag, 256> kTags = [] {
  std::array<Tag, 256> tags{};
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    const auto length = static_cast<std::uint8_t>((byte >> 2) + 1);
    const auto short_length = static_cast<std::uint8_t>(((byte >> 2) & 7) + 4);
    const std::array<Tag, 4> by_kind{{{0, 0, length, 0, static_cast<std::uint8_t>(length + 1)},
                                      {0xFF, static_cast<std::uint16_t>(byte >> 5 << 8), short_length, short_length, 2},
                                      {0xFFFF, 0, length, length, 3},
                                      {0xFFFFFFFF, 0, length, length, 5}}};
    tags.at(byte) = by_kind.at(byte & 3);
  }
  return tags;
}();

// Compilers make a branch of the conditional operator, and of a mask whose origin they can see.
template <typename T>
T Select(bool condition, T if_true, T if_false) {
  T mask = -static_cast<T>(condition);
  asm("" : "+r"(mask));
  return if_false ^ ((if_true ^ if_false) & mask);
}

std::uint32_t LoadFour(const char* at) {
  std::uint32_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// The bytes may overlap.
void MoveFixed(const char* from, char* to) {
  using Half = char __attribute__((vector_size(kMoveBytes / 2)));
  Half first;
  Half second;
  std::memcpy(&first, from, sizeof first);
  std::memcpy(&second, from + sizeof first, sizeof second);
  std::memcpy(to, &first, sizeof first);
  std::memcpy(to + sizeof first, &second, sizeof second);
}

void Grow(std::string& memory, std::size_t size_bytes) { memory.resize(std::max(memory.size(), size_bytes)); }

char* PutLiteral(std::string_view bytes, char* out) {
  if (bytes.empty()) return out;
  const auto last = static_cast<std::uint32_t>(bytes.size() - 1);
  const std::uint32_t length_bytes = last < kLongestInTag ? 0 : (std::bit_width(last) + 7) / 8;
  *out++ = static_cast<char>((length_bytes == 0 ? last : kLongestInTag - 1 + length_bytes) << 2);
  std::memcpy(out, &last, sizeof last);
  return std::ranges::copy(bytes, out + length_bytes).out;
}

// Writes the `length` bytes at `bytes` as a copy, or as a literal if `offset` is 0.
[[gnu::always_inline]] inline char* PutElement(const char* bytes, std::uint32_t length, std::uint32_t offset,
                                               char* out) {
  const std::uint32_t literal_bytes = Select(offset == 0, length, 0U);
  if (literal_bytes > kMoveBytes || offset > 0xFFFF) [[unlikely]] {
    return PutLiteral({bytes, length}, out);
  }
  // The short form takes 4 to 11 bytes from up to 2,047 back.
  const bool is_short = ((length - 4) >> 3 | (offset - 1) >> 11 | offset >> 11) == 0;
  const std::uint32_t kind = Select(offset == 0, 0U, 2U);
  const std::uint32_t short_copy = ((length - 4) << 2) | (offset >> 8 << 5) | 1;
  const std::uint32_t header = Select(is_short, short_copy, ((length - 1) << 2) | kind) | (offset << 8);
  std::memcpy(out, &header, sizeof header);
  out += 1 + kind - static_cast<std::uint32_t>(is_short);
  MoveFixed(bytes, out);
  return out + literal_bytes;
}

}  // namespace

Result<std::string_view> SnappyPage::Decompress(std::string_view stored, std::size_t size_bytes) {
  LH_CHECK(size_bytes <= kMostBytes);
  if (LH_TRY(TakeVarint(stored)) != size_bytes) return DamagedPage();
  stored_.assign(stored).append(kSlackBytes, '\0');
  Grow(bytes_, size_bytes + kSlackBytes);
  if (const std::size_t most = (stored.size() / 2) + 1; most > element_room_) {
    elements_ = std::make_unique_for_overwrite<Element[]>(element_room_ = most);  // NOLINT(*-c-arrays)
  }
  const char* in = stored_.data();
  const char* const in_end = in + stored.size();
  char* const out = bytes_.data();
  std::size_t made = 0;
  Element* element = elements_.get();
  while (in < in_end && made < size_bytes) {
    const Tag& tag = kTags.at(static_cast<std::uint8_t>(*in));
    const std::uint32_t offset = (LoadFour(in + 1) & tag.offset_mask) | tag.offset_high;
    std::size_t length = tag.length;
    if (offset > made) return DamagedPage();
    if (length <= kMoveBytes && offset >= tag.least_offset) [[likely]] {
      const auto from = Select(offset == 0, std::bit_cast<std::uintptr_t>(in + 1),
                               std::bit_cast<std::uintptr_t>(out + made - offset));
      MoveFixed(std::bit_cast<const char*>(from), out + made);
      in += tag.stored_bytes;
    } else if (tag.offset_mask == 0) {
      const std::size_t length_bytes = length - std::min<std::size_t>(length, kLongestInTag);
      if (length_bytes > 0) length = (LoadFour(in + 1) & (UINT32_MAX >> (32 - (8 * length_bytes)))) + 1UZ;
      in += 1 + length_bytes;
      if (std::cmp_greater(length, in_end - in) || length > size_bytes - made) return DamagedPage();
      std::memcpy(out + made, in, length);
      in += length;
    } else {
      if (offset == 0) return DamagedPage();
      for (std::size_t done = 0; done < length; done += std::min(offset, kMoveBytes)) {
        if (made + done < size_bytes) MoveFixed(out + made + done - offset, out + made + done);
      }
      in += tag.stored_bytes;
    }
    *element++ = {static_cast<std::uint32_t>(length), offset};
    made += length;
  }
  if (in != in_end || made != size_bytes) return DamagedPage();
  element_count_ = element - elements_.get();
  size_bytes_ = size_bytes;
  return std::string_view(out, size_bytes);
}

void SnappyPage::IndexGaps(std::span<const ByteCut> cuts) {
  gaps_.clear();
  std::uint32_t removed = 0;
  for (const ByteCut& cut : cuts) {
    if (cut.begin == cut.end) continue;
    gaps_.push_back({cut.begin, cut.end, removed});
    removed += cut.end - cut.begin;
  }
  gaps_.push_back({static_cast<std::uint32_t>(size_bytes_), static_cast<std::uint32_t>(size_bytes_), removed});
  next_gap_.clear();
  for (std::uint32_t gap = 0; gap < gaps_.size(); ++gap) {
    next_gap_.resize((gaps_[gap].end + (1U << kIndexStepBits) - 1) >> kIndexStepBits, gap);
  }
}

std::string_view SnappyPage::CompressWithout(std::span<const ByteCut> cuts, std::string_view head) {
  constexpr std::size_t kMostHeaderBytes = 5;
  IndexGaps(cuts);
  std::string size;
  AppendVarint(head.size() + size_bytes_ - gaps_.back().removed_before, size);
  Grow(edited_, head.size() + size_bytes_ + ((element_count_ + gaps_.size() + 1) * kMostHeaderBytes) + kSlackBytes);
  char* out = PutLiteral(head, std::ranges::copy(size, edited_.data()).out);

  const char* const bytes = bytes_.data();
  const Gap* const gaps = gaps_.data();
  const std::uint32_t* const next_gap = next_gap_.data();
  const Element* element = elements_.get();
  std::uint32_t element_end = 0;
  std::uint32_t offset = 0;
  std::uint32_t at = 0;
  for (const Gap gap : gaps_) {
    while (at < gap.begin) {
      while (element_end <= at) {
        element_end += element->length;
        offset = element++->offset;
      }
      const std::uint32_t length = std::min(element_end, gap.begin) - at;
      const std::uint32_t source = at - offset;
      const Gap* after_source = gaps + next_gap[source >> kIndexStepBits];
      while (after_source->end <= source) ++after_source;
      const bool has_source = source + std::min(length, offset) <= after_source->begin;
      const std::uint32_t shortened = offset - (gap.removed_before - after_source->removed_before);
      out = PutElement(bytes + at, length, Select(has_source, shortened, 0U), out);
      at += length;
    }
    at = gap.end;
  }
  return {edited_.data(), out};
}

}  // namespace lakehand::parquet

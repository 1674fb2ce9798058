#include "parquet/splice/page_bytes.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace lakehand::parquet {
namespace {

constexpr int kWordBits = 64;
constexpr int kMostBitsInOneLoad = 56;  // A value may begin at any bit of its first byte.

std::uint64_t LoadWord(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Eight values take a whole number of bytes. With the width known, the compiler works out every shift in such a group.
constexpr std::size_t kGroupValues = 8;

// It reads up to 16 bytes past the last group.
template <typename T, int kWidth>
void UnpackGroups(const char* bytes, std::size_t groups, T* out) {
  constexpr std::uint64_t kMask = ~std::uint64_t{0} >> (kWordBits - kWidth);
  for (; groups > 0; --groups, bytes += kWidth) {
#pragma GCC unroll 8
    for (int bit = 0; bit < 8 * kWidth; bit += kWidth) {
      std::uint64_t word = LoadWord(bytes + (bit / 8)) >> (bit % 8);
      if (kWidth > kMostBitsInOneLoad && bit % 8 != 0) {
        word |= LoadWord(bytes + (bit / 8) + kWordBytes) << (kWordBits - (bit % 8));
      }
      *out++ = static_cast<T>(word & kMask);
    }
  }
}

template <typename T, int kWidth>
void PackGroups(const T* values, std::size_t groups, char* out) {
  for (; groups > 0; --groups, values += kGroupValues, out += kWidth) {
    std::array<std::uint64_t, (kWidth / kWordBytes) + 1> words{};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroupValues; ++i) {
      const std::uint64_t value = values[i];
      const std::size_t word = i * kWidth / kWordBits;
      const std::size_t bit = i * kWidth % kWordBits;
      words[word] |= value << bit;
      if (bit + kWidth > kWordBits) words[word + 1] |= value >> 1 >> (kWordBits - 1 - bit);
    }
#pragma GCC unroll 8
    for (std::size_t byte = 0; byte < kWidth; byte += kWordBytes) {
      std::memcpy(out + byte, &words[byte / kWordBytes], std::min(kWordBytes, kWidth - byte));
    }
  }
}

template <typename T>
struct Packing {
  void (*unpack)(const char* bytes, std::size_t groups, T* out);
  void (*pack)(const T* values, std::size_t groups, char* out);
};

// `bit_width` must not be 0.
template <typename T>
Packing<T> PackingOf(int bit_width) {
  static constexpr auto kByWidth = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{Packing<T>{UnpackGroups<T, kIndex + 1>, PackGroups<T, kIndex + 1>}...};
  }(std::make_integer_sequence<int, 8 * sizeof(T)>());
  return kByWidth.at(bit_width - 1);
}

}  // namespace

Error DamagedPage() { return Fail(ErrorKind::kCorrupt, "a data page is damaged"); }

Result<std::string_view> Take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) return DamagedPage();
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

Result<std::uint64_t> TakeVarint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < kWordBits && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return DamagedPage();
}

void AppendVarint(std::uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

Result<std::string_view> TakeWithLength(std::string_view& bytes) {
  std::uint32_t length = 0;
  if (bytes.size() < sizeof length) return DamagedPage();
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  return Take(bytes, length);
}

void AppendWithLength(std::string_view bytes, std::string& out) {
  const auto length = static_cast<std::uint32_t>(bytes.size());
  out.append(reinterpret_cast<const char*>(&length), sizeof length);
  out += bytes;
}

template <typename T>
Status TakeBits(std::string_view& bytes, int bit_width, std::span<T> out) {
  constexpr std::size_t kReadAheadBytes = 2UZ * kWordBytes;
  const std::size_t size_bytes = ((out.size() * bit_width) + 7) / 8;
  if (std::cmp_greater(bit_width, 8 * sizeof(T)) || size_bytes > bytes.size()) return DamagedPage();
  std::string_view packed = std::exchange(bytes, bytes.substr(size_bytes)).substr(0, size_bytes);
  if (bit_width == 0) {
    std::ranges::fill(out, 0);
    return {};
  }
  const std::size_t groups = out.size() / kGroupValues;
  const std::span<T> rest = out.subspan(groups * kGroupValues);
  const std::size_t slack_bytes = kReadAheadBytes + (rest.empty() ? 0 : bit_width);
  std::string padded;
  if (bytes.size() < slack_bytes) packed = padded.assign(packed).append(slack_bytes, '\0');
  PackingOf<T>(bit_width).unpack(packed.data(), groups, out.data());
  if (rest.empty()) return {};
  std::array<T, kGroupValues> last{};
  PackingOf<T>(bit_width).unpack(packed.data() + (groups * bit_width), 1, last.data());
  std::copy_n(last.begin(), rest.size(), rest.begin());
  return {};
}

template <typename T>
char* PutBits(std::span<const T> values, int bit_width, char* out) {
  if (bit_width == 0) return out;
  const std::size_t groups = values.size() / kGroupValues;
  PackingOf<T>(bit_width).pack(values.data(), groups, out);
  out += groups * bit_width;
  if (values.size() % kGroupValues == 0) return out;
  std::array<T, kGroupValues> last{};
  std::ranges::copy(values.subspan(groups * kGroupValues), last.begin());
  PackingOf<T>(bit_width).pack(last.data(), 1, out);
  return out + bit_width;
}

template Status TakeBits(std::string_view&, int, std::span<std::uint32_t>);
template Status TakeBits(std::string_view&, int, std::span<std::uint64_t>);
template char* PutBits(std::span<const std::uint32_t>, int, char*);
template char* PutBits(std::span<const std::uint64_t>, int, char*);

}  // namespace lakehand::parquet

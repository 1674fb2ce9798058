#include "parquet/splice/delta.h"

#include <algorithm>
#include <array>

#include "parquet/splice/page_bytes.h"

namespace lakehand::parquet {
namespace {

constexpr std::size_t kMiniblocks = 4;
constexpr std::size_t kMiniblockValues = 32;
constexpr std::size_t kBlockValues = kMiniblocks * kMiniblockValues;

template <typename T>
Result<T> TakeZigzag(std::string_view& bytes) {
  const std::uint64_t coded = LH_TRY(TakeVarint(bytes));
  return static_cast<T>((coded >> 1) ^ -(coded & 1));
}

void AppendZigzag(std::int64_t value, std::string& out) {
  AppendVarint((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63), out);
}

// `values` begins with the last value of the block before. The loops have fixed lengths, so that they are vectorised.
template <typename T>
void AppendBlock(std::span<const T> values, std::string& out) {
  using Signed = std::make_signed_t<T>;
  const std::size_t count = values.size() - 1;
  std::array<T, kBlockValues> deltas;  // NOLINT(*-member-init)
  if (count == kBlockValues) {
    for (std::size_t i = 0; i < kBlockValues; ++i) deltas[i] = values[i + 1] - values[i];
  } else {
    for (std::size_t i = 0; i < kBlockValues; ++i) deltas[i] = i < count ? values[i + 1] - values[i] : deltas[0];
  }
  std::array<Signed, kMiniblocks> leasts{};
  leasts.fill(static_cast<Signed>(deltas[0]));
  for (std::size_t i = 0; i < kBlockValues; i += kMiniblocks) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < kMiniblocks; ++j) leasts[j] = std::min(leasts[j], static_cast<Signed>(deltas[i + j]));
  }
  const Signed least = std::ranges::min(leasts);
  std::fill(deltas.begin() + count, deltas.end(), least);
  std::array<char, kMiniblocks + sizeof deltas> packed;  // NOLINT(*-member-init)
  char* end = packed.data() + kMiniblocks;
  for (std::size_t index = 0; index < kMiniblocks; ++index) {
    const auto miniblock = std::span(deltas).subspan(index * kMiniblockValues).template first<kMiniblockValues>();
    T used_bits = 0;
    for (T& delta : miniblock) used_bits |= (delta -= static_cast<T>(least));
    packed[index] = static_cast<char>(std::bit_width(used_bits));
    if (used_bits != 0) end = PutBits<T>(miniblock, std::bit_width(used_bits), end);
  }
  AppendZigzag(least, out);
  out.append(packed.data(), end - packed.data());
}

}  // namespace

template <typename T>
Status TakeDeltas(std::string_view& bytes, std::span<T> out) {
  constexpr std::uint64_t kMostBlockValues = 1 << 30;
  const std::uint64_t block_values = LH_TRY(TakeVarint(bytes));
  const std::uint64_t miniblocks = LH_TRY(TakeVarint(bytes));
  if (LH_TRY(TakeVarint(bytes)) != out.size() || miniblocks == 0 || block_values > kMostBlockValues) {
    return DamagedPage();
  }
  const std::size_t miniblock_values = block_values / miniblocks;
  if (miniblock_values == 0 || miniblock_values % 8 != 0) return DamagedPage();
  T value = LH_TRY(TakeZigzag<T>(bytes));
  if (out.empty()) return {};
  out.front() = value;
  for (out = out.subspan(1); !out.empty();) {
    const T least = LH_TRY(TakeZigzag<T>(bytes));
    for (const std::uint8_t width : LH_TRY(Take(bytes, miniblocks))) {
      if (out.empty()) break;
      const std::span<T> miniblock = out.first(std::min(out.size(), miniblock_values));
      if (width == 0) {
#pragma GCC unroll 8
        for (T& number : miniblock) number = value += least;
      } else {
        std::string_view packed = bytes;
        LH_TRY(TakeBits(packed, width, miniblock));
        bytes.remove_prefix(std::min(bytes.size(), miniblock_values / 8 * width));
#pragma GCC unroll 8
        for (T& delta : miniblock) delta = value += delta + least;
      }
      out = out.subspan(miniblock.size());
    }
  }
  return {};
}

template <typename T>
void AppendDeltas(std::span<const T> values, std::string& out) {
  AppendVarint(kBlockValues, out);
  AppendVarint(kMiniblocks, out);
  AppendVarint(values.size(), out);
  AppendZigzag(values.empty() ? 0 : static_cast<std::make_signed_t<T>>(values.front()), out);
  for (std::size_t last = 0; last + 1 < values.size(); last += kBlockValues) {
    AppendBlock(values.subspan(last, std::min(kBlockValues + 1, values.size() - last)), out);
  }
}

template Status TakeDeltas(std::string_view&, std::span<std::uint32_t>);
template Status TakeDeltas(std::string_view&, std::span<std::uint64_t>);
template void AppendDeltas(std::span<const std::uint32_t>, std::string&);
template void AppendDeltas(std::span<const std::uint64_t>, std::string&);

}  // namespace lakehand::parquet

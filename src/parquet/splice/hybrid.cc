#include "parquet/splice/hybrid.h"

#include <algorithm>
#include <cstring>

#include "parquet/splice/page_bytes.h"

namespace lakehand::parquet {
namespace {

constexpr std::size_t kGroup = 8;                 // Values are packed in whole groups.
constexpr std::size_t kMostPacked = 63 * kGroup;  // A header of one byte can count this many values.
constexpr std::size_t kShortestRun = 2 * kGroup;
constexpr int kMostBits = 32;

Result<std::uint32_t> TakeRunValue(std::string_view& bytes, int bit_width) {
  const std::string_view stored = LH_TRY(Take(bytes, (bit_width + 7) / 8));
  std::uint32_t value = 0;
  if (bit_width > kMostBits) return DamagedPage();
  std::memcpy(&value, stored.data(), stored.size());
  if (std::bit_width(value) > bit_width) return DamagedPage();
  return value;
}

std::size_t RunLength(std::span<const std::uint32_t> values) {
  return std::ranges::find_if(values, [&](std::uint32_t value) { return value != values.front(); }) - values.begin();
}

bool StartsWithRun(std::span<const std::uint32_t> values) {
  values = values.first(std::min(values.size(), kShortestRun));
  // The first test is branch-free, since among few distinct values a branch would be unpredictable.
  const std::uint32_t first = values.front();
  return ((values[values.size() / 2] ^ first) | (values[values.size() / 4] ^ first) | (values.back() ^ first)) == 0 &&
         RunLength(values) == values.size();
}

}  // namespace

Result<HybridRun> TakeHybridRun(std::string_view& bytes, int bit_width, std::size_t most) {
  const std::uint64_t header = LH_TRY(TakeVarint(bytes));
  HybridRun run{.count = std::min<std::uint64_t>(header >> 1, most)};
  if ((header & 1) != 0) {
    run.count = std::min(run.count * kGroup, most);
    run.packed = LH_TRY(Take(bytes, ((run.count * bit_width) + 7) / 8));
  } else {
    run.value = LH_TRY(TakeRunValue(bytes, bit_width));
  }
  return run;
}

void AppendPackedRuns(std::string_view packed, int bit_width, std::string& out) {
  while (!packed.empty()) {
    const std::string_view run = packed.substr(0, kMostPacked / kGroup * bit_width);
    AppendVarint((run.size() / bit_width << 1) | 1, out);
    out += run;
    packed.remove_prefix(run.size());
  }
}

void AppendRun(std::uint32_t value, std::int64_t count, int bit_width, std::string& out) {
  AppendVarint(count << 1, out);
  out.append(reinterpret_cast<const char*>(&value), (bit_width + 7) / 8);
}

void AppendHybrid(std::span<const std::uint32_t> values, int bit_width, std::string& out) {
  while (!values.empty()) {
    std::size_t slots = 0;
    while (slots < std::min(values.size(), kMostPacked) && !StartsWithRun(values.subspan(slots))) slots += kGroup;
    const std::size_t count = slots == 0 ? RunLength(values) : std::min(slots, values.size());
    if (slots == 0) {
      AppendRun(values.front(), static_cast<std::int64_t>(count), bit_width, out);
    } else {
      AppendVarint((slots / kGroup << 1) | 1, out);
      const std::size_t begin = out.size();
      out.resize(begin + (slots / kGroup * bit_width));
      PutBits(values.first(count), bit_width, out.data() + begin);
    }
    values = values.subspan(count);
  }
}

std::optional<std::uint32_t> LeadingRun(std::string_view bytes, std::size_t count, int bit_width) {
  const auto header = TakeVarint(bytes);
  if (!header || (*header & 1) != 0 || *header >> 1 < count) return std::nullopt;
  const auto value = TakeRunValue(bytes, bit_width);
  return value ? std::optional(*value) : std::nullopt;
}

Status DecodeHybrid(std::string_view bytes, int bit_width, std::span<std::uint32_t> out) {
  while (!out.empty()) {
    const HybridRun run = LH_TRY(TakeHybridRun(bytes, bit_width, out.size()));
    if (run.packed.empty()) {
      std::ranges::fill(out.first(run.count), run.value);
    } else {
      std::string_view onwards(run.packed.begin(), bytes.end());  // TakeBits is quicker if it may read ahead.
      LH_TRY(TakeBits(onwards, bit_width, out.first(run.count)));
    }
    out = out.subspan(run.count);
  }
  return {};
}

}  // namespace lakehand::parquet

#include "parquet/splice/value_remover.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "parquet/splice/delta.h"
#include "parquet/splice/hybrid.h"
#include "parquet/splice/page_bytes.h"

namespace lakehand::parquet {
namespace {

// Removes the values at `positions` in place, and returns what is left.
template <typename T>
std::span<const T> Without(std::vector<T>& values, std::span<const std::uint32_t> positions) {
  if (positions.empty()) return values;
  auto end = values.begin() + positions.front();
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const auto next = i + 1 < positions.size() ? values.begin() + positions[i + 1] : values.end();
    end = std::copy(values.begin() + positions[i] + 1, next, end);
  }
  return {values.begin(), end};
}

template <typename T>
Status CutDeltas(std::string_view bytes, Removal removal, std::vector<T>& numbers, std::string& out) {
  numbers.resize(removal.count);
  LH_TRY(TakeDeltas<T>(bytes, numbers));
  AppendDeltas(Without(numbers, removal.positions), out);
  return {};
}

// Returns where `count` values end that begin at `at`, or a place past the page if it is too short for them.
std::size_t SkipByteArrays(std::string_view page, std::size_t at, std::size_t count) {
  for (; count > 0; --count) {
    std::uint32_t length = 0;
    if (at + sizeof length > page.size()) return page.size() + 1;
    std::memcpy(&length, page.data() + at, sizeof length);
    at += sizeof length + length;
  }
  return at;
}

}  // namespace

Status FindPlainValues(std::string_view page, std::size_t begin, std::optional<std::size_t> value_bytes,
                       Removal removal, std::vector<ByteCut>& cuts) {
  const auto skip = [&](std::size_t at, std::size_t count) {
    return value_bytes ? at + (count * *value_bytes) : SkipByteArrays(page, at, count);
  };
  if (value_bytes && skip(begin, removal.count) > page.size()) return DamagedPage();
  std::size_t end = begin;
  for (std::size_t next = 0; const std::size_t position : removal.positions) {
    begin = skip(end, position - std::exchange(next, position + 1));
    end = skip(begin, 1);
    if (end > page.size()) return DamagedPage();
    cuts.push_back({static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)});
  }
  return {};
}

Status ValueRemover::PlainBooleans(std::string_view bytes, Removal removal, std::string& out) {
  LH_TRY(bits_.AssignPacked(bytes, 1, removal));
  out += bits_.bytes();
  return {};
}

Status ValueRemover::Hybrid(std::string_view bytes, int bit_width, Removal removal, std::string& out) {
  if (removal.count == removal.positions.size()) return {};
  if (const auto value = LeadingRun(bytes, removal.count, bit_width)) {
    AppendRun(*value, static_cast<std::int64_t>(removal.count - removal.positions.size()), bit_width, out);
    return {};
  }
  // Runs that save less than half a bit a value are not worth finding again.
  if (bit_width > 0 && bit_width <= 32 && removal.count * bit_width <= (8 * bytes.size()) + (removal.count / 2)) {
    LH_TRY(bits_.AssignHybrid(bytes, bit_width, removal));
    AppendPackedRuns(bits_.bytes(), bit_width, out);
    return {};
  }
  numbers_.resize(removal.count);
  LH_TRY(DecodeHybrid(bytes, bit_width, numbers_));
  AppendHybrid(Without(numbers_, removal.positions), bit_width, out);
  return {};
}

Status ValueRemover::DictionaryIndices(std::string_view bytes, Removal removal, std::string& out) {
  const std::string_view bit_width = LH_TRY(Take(bytes, 1));
  out += bit_width;
  return Hybrid(bytes, static_cast<std::uint8_t>(bit_width.front()), removal, out);
}

Status ValueRemover::Deltas32(std::string_view bytes, Removal removal, std::string& out) {
  return CutDeltas(bytes, removal, numbers_, out);
}

Status ValueRemover::Deltas64(std::string_view bytes, Removal removal, std::string& out) {
  return CutDeltas(bytes, removal, wide_numbers_, out);
}

// A value is a prefix of the one before it, followed by its own suffix. So only the value after a removed one changes:
// the bytes that it shared with the removed value's suffix become part of its own suffix. No value is ever assembled.
Status ValueRemover::DeltaByteArrays(std::string_view bytes, Removal removal, std::string& out) {
  std::vector<std::uint32_t>& prefixes = numbers_;
  prefixes.resize(removal.count);
  suffix_lengths_.resize(removal.count);
  LH_TRY(TakeDeltas<std::uint32_t>(bytes, prefixes));
  LH_TRY(TakeDeltas<std::uint32_t>(bytes, suffix_lengths_));
  suffixes_.clear();
  std::size_t next = 0;
  // `inherited_bytes` is how much of the suffix of value `next` is already at the end of `suffixes_`.
  std::size_t inherited_bytes = 0;
  for (const std::size_t position : removal.positions) {
    const std::size_t through =
        std::accumulate(suffix_lengths_.begin() + static_cast<std::ptrdiff_t>(next),
                        suffix_lengths_.begin() + static_cast<std::ptrdiff_t>(position + 1), std::size_t{0});
    suffixes_ += LH_TRY(Take(bytes, through - inherited_bytes));
    next = position + 1;
    inherited_bytes = next < removal.count ? prefixes[next] - std::min(prefixes[next], prefixes[position]) : 0;
    if (inherited_bytes > suffix_lengths_[position] || suffix_lengths_[position] > suffixes_.size())
      return DamagedPage();
    suffixes_.resize(suffixes_.size() - suffix_lengths_[position] + inherited_bytes);
    if (inherited_bytes > 0) {
      prefixes[next] -= inherited_bytes;
      suffix_lengths_[next] += inherited_bytes;
    }
  }
  AppendDeltas(Without(prefixes, removal.positions), out);
  AppendDeltas(Without(suffix_lengths_, removal.positions), out);
  (out += suffixes_) += bytes;
  return {};
}

}  // namespace lakehand::parquet

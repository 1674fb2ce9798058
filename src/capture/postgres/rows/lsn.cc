#include "capture/postgres/rows/lsn.h"

#include <charconv>

#include <fmt/format.h>

namespace lakehand::postgres {
namespace {

constexpr std::size_t kLsnDigits = 16;
constexpr std::size_t kPlaceDigits = 10;

template <typename Unsigned>
std::optional<Unsigned> ParseHexNumber(std::string_view text) {
  Unsigned number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number, 16);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

}  // namespace

std::string FormatLsn(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32U, lsn & 0xffff'ffffU); }

std::optional<Lsn> ParseLsn(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto high = ParseHexNumber<std::uint32_t>(text.substr(0, slash));
  const auto low = ParseHexNumber<std::uint32_t>(text.substr(slash + 1));
  if (!high || !low) return std::nullopt;
  return (static_cast<Lsn>(*high) << 32U) | *low;
}

std::string PositionAt(Lsn lsn, std::uint64_t place) {
  return fmt::format("{:0{}X}.{:0{}X}", lsn, kLsnDigits, place, kPlaceDigits);
}

void SetPlace(std::string& position, std::uint64_t place) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (std::size_t at = kLsnDigits + kPlaceDigits; at > kLsnDigits; --at, place /= 16)
    position[at] = kDigits[place % 16];
}

std::optional<Lsn> LsnOfPosition(std::string_view position) {
  if (position.size() != kLsnDigits + 1 + kPlaceDigits || position[kLsnDigits] != '.') return std::nullopt;
  return ParseHexNumber<Lsn>(position.substr(0, kLsnDigits));
}

}  // namespace lakehand::postgres

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lakehand::postgres {

// An Lsn is a place in the server's log.
using Lsn = std::uint64_t;

// The server counts times from 2000-01-01, which is this many microseconds after 1970.
inline constexpr std::int64_t kServerEpochUs = 946'684'800'000'000;

// These use the server's spelling, such as 16/B374D848.
std::string FormatLsn(Lsn lsn);
std::optional<Lsn> ParseLsn(std::string_view text);

// Returns a position: 16 hexadecimal digits of `lsn`, a point, and 10 of `place`. A change has the start of its commit
// record, and its place in the transaction from 1. A load's rows have their snapshot's LSN, and the place 0.
std::string PositionAt(Lsn lsn, std::uint64_t place = 0);
// Replaces the place in a position that PositionAt has made.
void SetPlace(std::string& position, std::uint64_t place);
std::optional<Lsn> LsnOfPosition(std::string_view position);

}  // namespace lakehand::postgres

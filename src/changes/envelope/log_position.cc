#include "changes/envelope/log_position.h"

#include <algorithm>
#include <tuple>

#include "base/numbers.h"
#include "base/text.h"

namespace lakehand::changes {
namespace {

constexpr std::size_t kShort = 10;
constexpr std::size_t kLong = 20;
constexpr std::size_t kSqlServerLsn = 22;  // SQL Server's LSN is written like 0000002d:00000ab8:0003.

// At one place in PostgreSQL's log, a snapshot comes before any change.
constexpr std::string_view kSnapshot = ".0";
constexpr std::string_view kUnanchored = ".1";
constexpr std::string_view kAnchored = ".2";

// The numbers within a transaction need not rise, so the kLast constants replace them and source order decides. Each is
// the greatest of its width, because tables hold positions with the real numbers, and later changes must beat those.
constexpr std::string_view kLastShort = "9999999999";
constexpr std::string_view kLastLong = "99999999999999999999";
constexpr std::string_view kLastSqlServerLsn = "ffffffff:ffffffff:ffff";

std::string_view FirstDigits(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto* begin = std::ranges::find_if(text, is_digit);
  return {begin, std::find_if_not(begin, text.end(), is_digit)};
}

std::string_view Later(std::string_view a, std::string_view b) {
  return std::tuple(a.size(), a) < std::tuple(b.size(), b) ? b : a;
}

void AppendPart(std::string_view part, std::size_t width, std::string& position) {
  if (!position.empty()) position += '.';
  position.append(width - std::min(width, part.size()), '0').append(part);
}

// `sequence` is ["last commit", "lsn"].
bool MakePostgresPosition(const LogFields& fields, bool is_snapshot, std::string& position) {
  const std::string_view sequence = fields.sequence;
  const std::size_t comma = sequence.starts_with('[') ? sequence.find(',') : std::string_view::npos;
  const bool has_sequence = comma != std::string_view::npos;
  const std::string_view commit = has_sequence ? FirstDigits(sequence.substr(0, comma)) : "";
  std::string_view lsn = fields.lsn;
  // The rows of an incremental snapshot have only the sequence.
  if (!IsPlainInteger(lsn)) lsn = has_sequence ? FirstDigits(sequence.substr(comma)) : "";
  if (lsn.empty()) return false;
  AppendPart(Later(commit, lsn), kLong, position);
  if (is_snapshot || commit.empty()) {
    position += is_snapshot ? kSnapshot : kUnanchored;
  } else {
    AppendPart(lsn, kLong, position += kAnchored);
  }
  return true;
}

// `pos` starts again in each file of the binlog, so it says nothing without the file.
bool MakeMysqlPosition(const LogFields& fields, bool is_snapshot, std::string& position) {
  const std::string_view file = fields.file.substr(fields.file.find_last_not_of("0123456789") + 1);
  AppendPart(file, kShort, position);
  AppendPart(file.empty() ? kLastLong : fields.pos, kLong, position);
  AppendPart(is_snapshot && !file.empty() ? "" : kLastShort, kShort, position);
  return !file.empty();
}

void MakeSqlServerPosition(const LogFields& fields, bool is_snapshot, std::string& position) {
  AppendPart(Lower(fields.commit_lsn), kSqlServerLsn, position);
  AppendPart(is_snapshot ? Lower(fields.change_lsn) : kLastSqlServerLsn, kSqlServerLsn, position);
  AppendPart(is_snapshot ? fields.event_serial_no : kLastShort, kShort, position);
}

void MakeOraclePosition(const LogFields& fields, bool is_snapshot, std::string& position) {
  const bool has_commit = IsPlainInteger(fields.commit_scn);
  AppendPart(has_commit ? fields.commit_scn : fields.scn, kLong, position);
  AppendPart(is_snapshot ? "" : has_commit ? kLastLong : fields.scn, kLong, position);
}

bool HasPostgresMark(std::string_view position, std::string_view mark) {
  return position.size() == kLong + mark.size() && position.ends_with(mark);
}

bool IsOraclePosition(std::string_view position) {
  return position.size() == (2 * kLong) + 1 && position[kLong] == '.';
}

}  // namespace

bool MakePosition(const LogFields& fields, bool is_snapshot, std::string& position) {
  position.clear();
  if (MakePostgresPosition(fields, is_snapshot, position)) return true;
  if (IsPlainInteger(fields.pos)) return MakeMysqlPosition(fields, is_snapshot, position);
  if (!fields.commit_lsn.empty()) {
    MakeSqlServerPosition(fields, is_snapshot, position);
  } else if (IsPlainInteger(fields.scn) || IsPlainInteger(fields.commit_scn)) {
    MakeOraclePosition(fields, is_snapshot, position);
  }
  return !position.empty();
}

void MakeDmsPosition(std::int64_t sent_us, std::string& position) {
  position.clear();
  AppendPart(fmt::format_int(std::max<std::int64_t>(sent_us, 0)).c_str(), kLong, position);
}

bool IsUnanchoredPosition(std::string_view position) {
  return HasPostgresMark(position, kUnanchored) ||
         (IsOraclePosition(position) && position.starts_with(position.substr(kLong + 1)));
}

bool IsSnapshotPosition(std::string_view position) {
  return HasPostgresMark(position, kSnapshot) ||
         (IsOraclePosition(position) && position.find_first_not_of('0', kLong + 1) == std::string_view::npos);
}

}  // namespace lakehand::changes

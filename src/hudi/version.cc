#include "hudi/version.h"

#include "base/text.h"
#include "base/time_argument.h"

namespace lakehand::hudi {

Result<Version> ReadVersion(const Table& table, const FileView& view, const std::optional<InstantTime>& instant) {
  if (instant) LH_TRY(table.CheckHistoryReaches(view, *instant));
  if (EqualsIgnoringCase(table.config().Get("hoodie.datasource.write.drop.partition.columns"), "true")) {
    return Fail(ErrorKind::kUnsupported, "{} drops its partition columns from its files, which is not supported",
                table.location());
  }
  Version version{.files = instant ? view.At(*instant) : view.Live()};
  version.schema = LH_TRY(table.ReadSchema(instant));
  if (!version.schema && !version.files.empty())
    return Fail(ErrorKind::kCorrupt, "no commit of {} has a schema", table.location());
  return version;
}

Result<InstantTime> ParseInstant(std::string_view text, Time now) {
  text = Trim(text);
  if (text.size() >= 8 && ParseInt(text)) {
    std::string instant(text);
    if (instant.size() < 14) instant.resize(17, '0');
    if (const auto time = InstantTime(instant).ToTime()) return InstantTime::At(*time);
  }
  const Result<Time> time = ParseTimeArgument(text, now);
  if (time) return InstantTime::At(*time);
  if (!time.error().hint.empty()) return time.error();
  return Fail(ErrorKind::kUsage,
              "'{}' is neither an instant such as 20250212083000000 nor a time such as 2025-02-12T08:30:00Z", text);
}

}  // namespace lakehand::hudi

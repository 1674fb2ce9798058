#include "capture/file_names.h"

#include "base/numbers.h"
#include "base/text.h"
#include "base/url_encoding.h"
#include "capture/checkpoint.h"
#include "storage/path.h"

namespace lakehand::capture {

std::optional<FileName> FileName::Parse(std::string_view name) {
  const auto parts = Split(name.substr(0, name.find('.')), '-');
  if (parts.size() != 3 || parts[1].empty() || !IsHexadecimal(parts[1])) return std::nullopt;
  FileName parsed{ParseInt(parts[0]).value_or(0), std::string(parts[1]), ParseInt(parts[2]).value_or(0)};
  if (parsed.Format() != name) return std::nullopt;
  return parsed;
}

std::string FileName::Format() const { return fmt::format("{:012}-{}-{:06}.parquet", number, writer, place); }

std::string NewWriterId(IdGenerator& ids) { return fmt::format("{:012x}", ids.Random() >> 16); }

std::string CheckpointPathOf(const std::string& location) { return JoinPath(location, "_lakehand/checkpoint.json"); }

std::string FolderOf(const std::string& location, std::string_view table_name) {
  // A local disk allows 255 bytes, and a letter that is not ASCII takes up to 12 here.
  constexpr std::size_t kLongestName = 200;
  std::string folder;
  for (const char c : UrlEncode(table_name)) {
    const bool is_kept = c != '~' && (!folder.empty() || (c != '_' && c != '.'));
    folder += is_kept ? std::string(1, c) : "%" + Upper(Hex({&c, 1}));
  }
  if (folder.empty() || folder.size() > kLongestName) {
    folder = folder.substr(0, kLongestName) + "~" + UuidFromName(table_name);
  }
  return JoinPath(location, folder);
}

std::optional<std::int64_t> NumberOfFile(std::string_view path) {
  const std::optional<FileName> name = FileName::Parse(BaseName(path));
  if (!name) return std::nullopt;
  return name->number;
}

}  // namespace lakehand::capture

#include "changes/captured/layout.h"

#include <arrow/api.h>

#include "changes/hashing.h"
#include "changes/names.h"
#include "changes/typing/stored_types.h"

namespace lakehand::changes {

CapturedFooter CapturedFooter::For(const Source& source, const SchemaPtr& columns) {
  CapturedFooter footer{.renames = source.renames, .hashed = columns->field_names()};
  std::erase_if(footer.hashed, [&](const std::string& name) { return !HasName(source.hashed, name); });
  if (!footer.hashed.empty()) footer.hash_check = HashCheckOf(source);
  return footer;
}

Result<CapturedFooter> CapturedFooter::Parse(std::string_view text) {
  constexpr std::int64_t kMostCounted = std::int64_t{1} << 40;
  const Json json = LH_TRY(ParseJson(text).In("its footer"));
  if (const auto later = FindInt(json, "version"); later && *later > CapturedFooter().version) {
    return Fail(ErrorKind::kUnsupported, "it is a captured file of version {}, which this release cannot read", *later)
        .WithHint("Upgrade lakehand.");
  }
  CapturedFooter footer = LH_TRY(FromJson<CapturedFooter>(json).In("its footer"));
  for (const Caveat& caveat : footer.caveats.all) {
    if (caveat.kind <= CaveatKind::kBadMessage && caveat.count >= 0 && caveat.count <= kMostCounted) continue;
    return Fail(ErrorKind::kCorrupt, "its footer has a caveat of an unknown kind, or with an impossible count");
  }
  return footer;
}

arrow::FieldVector MarkerFields(const SchemaPtr& data) {
  const auto unused = [&](std::string name) {
    while (FindColumn(data, name)) name += '_';
    return name;
  };
  return {arrow::field(unused("_lakehand_op"), arrow::int32(), /*nullable=*/false),
          arrow::field(unused("_lakehand_position"), arrow::utf8()),
          arrow::field(unused("_lakehand_time"), StoredTimeType()),
          arrow::field(unused("_lakehand_unchanged"), arrow::utf8())};
}

}  // namespace lakehand::changes

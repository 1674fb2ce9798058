#pragma once

// This is what the writer and the reader of captured files agree on (docs/formats/captured-files.md).

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "changes/record.h"
#include "changes/source.h"

namespace lakehand::changes {

inline constexpr const char* kCapturedFooterKey = "lakehand.capture";

struct CapturedFooter {
  int version = 1;
  Caveats caveats;
  std::vector<ColumnList> column_lists;
  std::vector<Rename> renames;      // The capture has applied these.
  std::vector<std::string> hashed;  // These columns of the file hold hashes.
  std::string hash_check;           // This is HashCheckOf the source that made them.

  // Returns the footer of a file with these data `columns`, without its caveats and column lists.
  static CapturedFooter For(const Source& source, const SchemaPtr& columns);
  // Fails with kUnsupported for a later version.
  static Result<CapturedFooter> Parse(std::string_view text);
};
LH_JSON_STRUCT(CapturedFooter, version, caveats, column_lists, renames, hashed, hash_check)

// These columns follow the data columns, in this order. They are found by their place, so a table may have any name.
enum MarkerColumn : std::uint8_t { kOpMarker, kPositionMarker, kTimeMarker, kUnchangedMarker, kMarkerCount };
// Returns their fields, under names that none of the `data` columns has.
std::vector<std::shared_ptr<arrow::Field>> MarkerFields(const SchemaPtr& data);

struct CapturedOp {
  Op op = Op::kUnknown;
  SnapshotMark mark = SnapshotMark::kUnknown;

  bool operator==(const CapturedOp&) const = default;
};

// A file stores each op as its index here.
inline constexpr auto kCapturedOps = std::to_array<CapturedOp>({
    {Op::kUnknown},
    {Op::kInsert},
    {Op::kUpdate},
    {Op::kDelete},
    {Op::kTruncate},
    {Op::kDropTable},
    {Op::kLoad},
    {Op::kSnapshot},
    {Op::kSnapshot, SnapshotMark::kFirst},
    {Op::kSnapshot, SnapshotMark::kMiddle},
    {Op::kSnapshot, SnapshotMark::kLast},
});

// Returns whether a row with this op is an event, whose values do not count.
inline bool IsCapturedEvent(Op op) { return op == Op::kTruncate || op == Op::kDropTable; }

}  // namespace lakehand::changes

#include "jobs/cdc/ledger.h"

#include <unordered_set>

#include <arrow/api.h>
#include <arrow/table_builder.h>
#include <arrow/util/utf8.h>

#include "parquet/writer.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

constexpr std::size_t kMaxRecent = 32;
// A ledger with no more entries than this in its file keeps the form that release 0.1.0 can read.
constexpr std::int64_t kMostInSmallLedger = 1024;
// Each segment has this many times the entries of the next, so there are few, and an entry is seldom written again.
constexpr std::int64_t kSegmentRatio = 16;

constexpr std::array<std::string_view, 4> kStatusNames{"applied", "skipped", "adopted", "superseded"};

// Calls `visit` with the stored name and the value of each member. `Entry` is LedgerEntry, perhaps const.
template <typename Entry, typename Visit>
void ForEachMember(Entry& entry, Visit visit) {
  visit("path", entry.path);
  visit("content_hash", entry.content_hash);
  visit("stamp", entry.etag);
  visit("status", entry.status);
  visit("reason", entry.reason);
  visit("instant", entry.instant);
  visit("change_position", entry.change_position);
  visit("load_position", entry.load_position);
  visit("size_bytes", entry.size_bytes);
  visit("modified_us", entry.modified_us);
  visit("moved_us", entry.moved_us);
  visit("changes", entry.changes);
  visit("unordered_deletes", entry.unordered_deletes);
  visit("first_event_us", entry.first_event_us);
  visit("last_event_us", entry.last_event_us);
  visit("from_bytes", entry.from_bytes);
  visit("file_time_us", entry.file_time_us);
  visit("newest_us", entry.newest_us);
}

template <typename Member>
constexpr bool kIsNumber = std::is_same_v<Member, std::int64_t>;

// Every member that is no number is stored as text.
std::string_view StoredText(const std::string& text) { return text; }
std::string_view StoredText(const InstantTime& instant) { return instant.text(); }
std::string_view StoredText(LedgerStatus status) { return NameOf(status); }

// Each ReadText returns false if `text` stands for no value of the member.
bool ReadText(std::string_view text, std::string& member) {
  member = text;
  return true;
}

bool ReadText(std::string_view text, InstantTime& member) {
  member = InstantTime(text);
  return true;
}

bool ReadText(std::string_view text, LedgerStatus& member) {
  const auto* found = std::ranges::find(kStatusNames, text);
  if (found != kStatusNames.end()) member = static_cast<LedgerStatus>(found - kStatusNames.begin());
  return found != kStatusNames.end();
}

SchemaPtr FileSchema() {
  arrow::FieldVector fields;
  const LedgerEntry any;
  ForEachMember(any, [&]<typename Member>(const char* name, const Member& /*member*/) {
    fields.push_back(arrow::field(name, kIsNumber<Member> ? arrow::int64() : arrow::utf8()));
  });
  return arrow::schema(std::move(fields));
}

Result<BatchPtr> BatchOf(std::span<const LedgerEntry> entries) {
  const auto batch = LH_TRY(arrow::RecordBatchBuilder::Make(FileSchema(), arrow::default_memory_pool()));
  arrow::Status appended;
  for (const LedgerEntry& entry : entries) {
    int column = 0;
    ForEachMember(entry, [&]<typename Member>(const char* /*name*/, const Member& member) {
      if constexpr (kIsNumber<Member>) {
        appended &= batch->GetFieldAs<arrow::Int64Builder>(column++)->Append(member);
      } else {
        appended &= batch->GetFieldAs<arrow::StringBuilder>(column++)->Append(StoredText(member));
      }
    });
  }
  LH_TRY(appended);
  return LH_TRY(batch->Flush());
}

// `rows` has the columns of FileSchema. Those that an older file lacks are null.
Status AppendEntries(const arrow::RecordBatch& rows, std::vector<LedgerEntry>& entries) {
  const arrow::ArrayVector& columns = rows.columns();
  bool is_understood = true;
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    auto column = columns.begin();
    ForEachMember(entries.emplace_back(), [&]<typename Member>(const char* /*name*/, Member& member) {
      const arrow::Array& values = **column++;
      if (values.IsNull(row)) return;
      if constexpr (kIsNumber<Member>) {
        member = static_cast<const arrow::Int64Array&>(values).Value(row);
      } else {
        is_understood &= ReadText(static_cast<const arrow::StringArray&>(values).GetView(row), member);
      }
    });
  }
  return is_understood ? Status() : Fail(ErrorKind::kUnsupported, "an entry of the ledger has an unknown status");
}

Result<std::unique_ptr<parquet::Reader>> OpenSegment(ObjectStore& store, const StateFolder& folder,
                                                     const LedgerSegment& segment) {
  return parquet::Reader::Open(store, folder.PathOf(segment.name), segment.size_bytes);
}

bool HasOnlyPathsBelow(const parquet::Reader& segment, int row_group, std::string_view path) {
  const std::optional<parquet::Bounds> bounds = segment.BoundsOf(row_group, "path");
  const std::string* greatest = bounds ? std::get_if<std::string>(&bounds->max) : nullptr;
  return greatest != nullptr && *greatest < path;
}

// Writes one segment, with the entries of the `earlier` ones and then `entries`.
Result<LedgerSegment> WriteSegment(const StateWriter& to, std::span<const LedgerSegment> earlier,
                                   std::span<const LedgerEntry> entries) {
  constexpr std::size_t kBatchEntries = 16'384;
  const std::string name = to.prefix + "-ledger.parquet";
  const parquet::WriterOptions options{.row_group_bytes = 8 << 20};
  const auto writer = LH_TRY(parquet::Writer::Create(to.store, to.folder.PathOf(name), FileSchema(), options));
  for (const LedgerSegment& segment : earlier) {
    const auto reader = LH_TRY(OpenSegment(to.store, to.folder, segment));
    LH_TRY(reader->ScanAll(FileSchema(), [&](const BatchPtr& rows) { return writer->Append(rows); }));
  }
  for (std::size_t first = 0; first < entries.size(); first += kBatchEntries) {
    const BatchPtr rows = LH_TRY(BatchOf(entries.subspan(first, std::min(kBatchEntries, entries.size() - first))));
    LH_TRY(writer->Append(rows));
  }
  const parquet::FileSummary written = LH_TRY(writer->Finish());
  return LedgerSegment{name, written.size_bytes, written.rows};
}

// JSON cannot hold a name that is not UTF-8, and a name that came back changed would be applied again.
bool CanStayRecent(std::span<const LedgerEntry> entries) {
  const auto is_plain = [](const LedgerEntry& entry) { return arrow::util::UTF8StringToUTF16(entry.path).ok(); };
  return entries.size() <= kMaxRecent && std::ranges::all_of(entries, is_plain);
}

std::int64_t CountDistinctPaths(std::span<const LedgerEntry> entries) {
  std::unordered_set<std::string_view> paths(entries.size());
  for (const LedgerEntry& entry : entries) paths.insert(entry.path);
  return std::ssize(paths);
}

}  // namespace

std::string_view NameOf(LedgerStatus status) { return kStatusNames.at(std::to_underlying(status)); }

void to_json(Json& json, const LedgerEntry& entry) {
  ForEachMember(entry, [&]<typename Member>(const char* name, const Member& member) {
    if constexpr (kIsNumber<Member>) {
      json[name] = member;
    } else {
      json[name] = StoredText(member);
    }
  });
}

// It throws, as FromJson expects.
void from_json(const Json& json, LedgerEntry& entry) {
  ForEachMember(entry, [&]<typename Member>(const char* name, Member& member) {
    if constexpr (kIsNumber<Member>) {
      member = json.value(name, member);
    } else if (const std::string text = json.value(name, std::string()); !ReadText(text, member)) {
      throw Json::other_error::create(0, fmt::format("the ledger has the unknown {} '{}'", name, text), &json);
    }
  });
}

Status ForEachStamp(ObjectStore& store, const StateFolder& folder, const StoredLedger& stored,
                    const std::function<void(const FileStamp&)>& visit) {
  arrow::FieldVector fields;
  for (const char* name : {"path", "stamp", "size_bytes", "modified_us", "moved_us"})
    fields.push_back(FileSchema()->GetFieldByName(name));
  const auto visit_rows = [&](const BatchPtr& rows) -> Status {
    const arrow::ArrayVector& columns = rows->columns();
    const auto text = [&](std::size_t column, std::int64_t row) {
      return static_cast<const arrow::StringArray&>(*columns[column]).GetView(row);
    };
    const auto number = [&](std::size_t column, std::int64_t row) -> std::int64_t {
      const auto& values = static_cast<const arrow::Int64Array&>(*columns[column]);
      return values.IsNull(row) ? 0 : values.Value(row);
    };
    for (std::int64_t row = 0; row < rows->num_rows(); ++row)
      visit({text(0, row), text(1, row), number(2, row), std::max(number(3, row), number(4, row))});
    return {};
  };
  for (const LedgerSegment& segment : stored.segments) {
    const auto reader = LH_TRY(OpenSegment(store, folder, segment));
    LH_TRY(reader->ScanAll(arrow::schema(fields), visit_rows));
  }
  for (const LedgerEntry& entry : stored.recent)
    visit({entry.path, entry.etag, entry.size_bytes, std::max(entry.modified_us, entry.moved_us)});
  return {};
}

Result<Ledger> Ledger::Load(ObjectStore& store, const StateFolder& folder, const StoredLedger& stored,
                            std::string_view least_path) {
  Ledger ledger;
  auto& entries = ledger.entries_;
  ledger.segments_ = stored.segments;
  if (!stored.file.empty()) {
    const ObjectInfo file = LH_TRY(store.Stat(folder.PathOf(stored.file)));
    ledger.segments_.push_back({stored.file, file.size_bytes});
  }
  for (LedgerSegment& segment : ledger.segments_) {
    const auto reader = LH_TRY(OpenSegment(store, folder, segment));
    segment.entries = reader->rows();
    for (int row_group = 0; row_group < std::ssize(reader->row_groups()); ++row_group) {
      if (HasOnlyPathsBelow(*reader, row_group, least_path)) continue;
      LH_TRY(
          reader->Scan(row_group, FileSchema(), [&](const BatchPtr& rows) { return AppendEntries(*rows, entries); }));
    }
  }
  ledger.filed_ = entries.size();
  entries.insert(entries.end(), stored.recent.begin(), stored.recent.end());
  return ledger;
}

Ledger Ledger::Short(const StoredLedger& stored) {
  Ledger ledger;
  ledger.entries_ = stored.witnesses;
  ledger.entries_.insert(ledger.entries_.end(), stored.recent.begin(), stored.recent.end());
  ledger.segments_ = stored.segments;
  ledger.filed_ = stored.witnesses.size();
  ledger.is_short_ = true;
  ledger.paths_ = stored.paths;
  return ledger;
}

void Ledger::Add(LedgerEntry entry) {
  entries_.push_back(std::move(entry));
  ++paths_;
}

void Ledger::Replace(std::size_t index, LedgerEntry entry) {
  LH_CHECK(!is_short_);
  entries_[index] = std::move(entry);
  first_replaced_ = std::min(first_replaced_, index);
}

Result<StoredLedger> Ledger::Save(const StateWriter& to) const {
  StoredLedger stored{.segments = segments_};
  std::vector<LedgerSegment>& kept = stored.segments;
  std::size_t filed = filed_;
  for (; filed > first_replaced_; kept.pop_back()) filed -= kept.back().entries;
  const auto unfiled = std::span(entries_).subspan(filed);
  if (CanStayRecent(unfiled)) {
    stored.recent.assign(unfiled.begin(), unfiled.end());
  } else {
    std::int64_t joined = std::ssize(unfiled);
    for (; !kept.empty() && kept.back().entries < std::max(kSegmentRatio * joined, kMostInSmallLedger); kept.pop_back())
      joined += kept.back().entries;
    LedgerSegment written = LH_TRY(is_short_ ? WriteSegment(to, std::span(segments_).subspan(kept.size()), unfiled)
                                             : WriteSegment(to, {}, std::span(entries_).last(joined)));
    kept.push_back(std::move(written));
  }
  if (kept.size() == 1 && kept.front().entries <= kMostInSmallLedger) {
    stored.file = kept.front().name;
    kept.clear();
  }
  if (!kept.empty()) stored.paths = is_short_ ? paths_ : CountDistinctPaths(entries_);
  return stored;
}

}  // namespace lakehand::cdc

#include "jobs/cdc/ledger.h"

#include <arrow/api.h>
#include <arrow/util/utf8.h>

#include "hudi/job_state.h"
#include "parquet/writer.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

constexpr std::size_t kMaxRecent = 32;

constexpr std::array<std::pair<const char*, std::string LedgerEntry::*>, 8> kTexts{{
    {"path", &LedgerEntry::path},
    {"content_hash", &LedgerEntry::content_hash},
    {"stamp", &LedgerEntry::stamp},
    {"status", &LedgerEntry::status},
    {"reason", &LedgerEntry::reason},
    {"instant", &LedgerEntry::instant},
    {"change_position", &LedgerEntry::change_position},
    {"load_position", &LedgerEntry::load_position},
}};
constexpr std::array<std::pair<const char*, std::int64_t LedgerEntry::*>, 10> kNumbers{{
    {"size_bytes", &LedgerEntry::size_bytes},
    {"modified_us", &LedgerEntry::modified_us},
    {"moved_us", &LedgerEntry::moved_us},
    {"changes", &LedgerEntry::changes},
    {"unordered_deletes", &LedgerEntry::unordered_deletes},
    {"first_event_us", &LedgerEntry::first_event_us},
    {"last_event_us", &LedgerEntry::last_event_us},
    {"from_bytes", &LedgerEntry::from_bytes},
    {"file_time_us", &LedgerEntry::file_time_us},
    {"newest_us", &LedgerEntry::newest_us},
}};

SchemaPtr FileSchema() {
  arrow::FieldVector fields;
  for (const auto& [name, member] : kTexts) fields.push_back(arrow::field(name, arrow::utf8()));
  for (const auto& [name, member] : kNumbers) fields.push_back(arrow::field(name, arrow::int64()));
  return arrow::schema(std::move(fields));
}

template <typename Builder>
Status AddColumns(const auto& members, std::span<const LedgerEntry> entries, arrow::ArrayVector& columns) {
  for (const auto& [name, member] : members) {
    Builder builder;
    for (const LedgerEntry& entry : entries) LH_TRY(builder.Append(entry.*member));
    columns.push_back(LH_TRY(builder.Finish()));
  }
  return {};
}

template <typename Array>
void ReadColumns(const auto& members, const arrow::RecordBatch& rows, std::span<LedgerEntry> entries) {
  for (const auto& [name, member] : members) {
    const auto column = std::static_pointer_cast<Array>(rows.GetColumnByName(name));
    for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
      if (column->IsValid(row)) entries[row].*member = column->GetView(row);  // An older file lacks some columns.
    }
  }
}

}  // namespace

Result<Ledger> Ledger::Load(ObjectStore& store, const std::string& location, const StoredLedger& stored) {
  Ledger ledger;
  auto& entries = ledger.entries_;
  if (!stored.file.empty()) {
    const auto reader = LH_TRY(pq::Reader::Open(store, hudi::StatePath(location, stored.file)));
    LH_TRY(reader->ScanAll(FileSchema(), [&](const BatchPtr& rows) {
      entries.resize(entries.size() + rows->num_rows());
      ReadColumns<arrow::StringArray>(kTexts, *rows, std::span(entries).last(rows->num_rows()));
      ReadColumns<arrow::Int64Array>(kNumbers, *rows, std::span(entries).last(rows->num_rows()));
      return Status();
    }));
  }
  ledger.file_ = stored.file;
  ledger.filed_ = entries.size();
  entries.insert(entries.end(), stored.recent.begin(), stored.recent.end());
  return ledger;
}

void Ledger::Replace(std::size_t index, LedgerEntry entry) {
  entries_[index] = std::move(entry);
  file_is_stale_ |= index < filed_;
}

Result<StoredLedger> Ledger::Save(ObjectStore& store, const std::string& location, const std::string& instant) const {
  constexpr std::size_t kBatchEntries = 16'384;
  const auto recent = std::span(entries_).subspan(filed_);
  // JSON cannot hold a name that is not UTF-8, and a name that came back changed would be applied again.
  const bool is_plain = std::ranges::all_of(
      recent, [](const LedgerEntry& entry) { return arrow::util::UTF8StringToUTF16(entry.path).ok(); });
  if (!file_is_stale_ && is_plain && recent.size() <= kMaxRecent)
    return StoredLedger{file_, {recent.begin(), recent.end()}};
  std::string file = instant + "-ledger.parquet";
  const auto writer = LH_TRY(pq::Writer::Create(store, hudi::StatePath(location, file), FileSchema(), {}));
  for (std::size_t first = 0; first < entries_.size(); first += kBatchEntries) {
    const auto batch = std::span(entries_).subspan(first, std::min(kBatchEntries, entries_.size() - first));
    arrow::ArrayVector columns;
    LH_TRY(AddColumns<arrow::StringBuilder>(kTexts, batch, columns));
    LH_TRY(AddColumns<arrow::Int64Builder>(kNumbers, batch, columns));
    LH_TRY(writer->Append(arrow::RecordBatch::Make(FileSchema(), std::ssize(batch), columns)));
  }
  LH_TRY(writer->Finish());
  return StoredLedger{std::move(file), {}};
}

}  // namespace lakehand::cdc

#include "faults/pipeline.h"

#include "base/text.h"
#include "hudi/file_listing.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/retain.h"
#include "jobs/cdc/snapshot.h"
#include "jobs/cdc/status.h"
#include "jobs/cdc/verify.h"
#include "jobs/inspect/hudi_facts.h"
#include "jobs/inspect/hudi_rows.h"
#include "jobs/inspect/text_output.h"

namespace lakehand::faults {
namespace {

const std::string kRaw = "s3://lake/raw";

catalog::TableRef EntryOf(Process& process, const std::string& location) {
  return process.table(fmt::format("glue:cdc.{}", BaseName(location)));
}

Result<std::vector<std::string>> ListedPartitions(Process& process, const std::string& location) {
  const catalog::TableRef entry = EntryOf(process, location);
  const auto partitions = LH_TRY(dynamic_cast<catalog::PartitionCatalog&>(*entry.catalog).ListPartitions(entry.name));
  std::vector<std::string> folders;
  for (const catalog::HivePartition& partition : partitions) folders.push_back(partition.location);
  return folders;
}

}  // namespace

Date Day(int day) { return std::chrono::year(2025) / 2 / day; }

Status Deliver(Process& process, const std::string& name, const std::vector<std::string>& changes) {
  std::string text = "Op,id,ts\n";
  for (const std::string& change : changes) {
    const auto words = Split(change, ' ');
    text += fmt::format("{},{},2025-02-{:0>2}\n", words.at(0), words.at(1), words.at(2));
  }
  const std::string path = JoinPath(kRaw, name + ".csv");
  return process.store()->Get(path).value_or("") == text ? Status() : process.store()->Put(path, text);
}

Orders::Orders(Process& process, int keep_versions) : process_(process) {
  pipeline_.name = "orders";
  pipeline_.source_location = kRaw;
  pipeline_.source = {.format = changes::Format::kDms, .op_column = "Op", .key = {"id"}, .event_time = "ts"};
  pipeline_.on_reload = cdc::OnReload::kReplace;
  pipeline_.source.order_by = {"ts"};
  pipeline_.bronze = {.location = kBronze, .keep_versions = keep_versions, .table = EntryOf(process, kBronze)};
  pipeline_.silver = cdc::Silver{.location = kSilver, .table = EntryOf(process, kSilver)};
}

Result<cdc::IngestResult> Orders::Ingest() const { return cdc::Ingest(context(), {}); }

Result<std::vector<cdc::DayResult>> Orders::Snapshot(int day, bool rebuild) const {
  const Date today = std::chrono::floor<std::chrono::days>(context().env().clock.Now());
  return cdc::Snapshot(context(), {.day = Day(day), .today = today, .rebuild = rebuild});
}

Result<cdc::RetainResult> Orders::Retain() const { return cdc::Retain(context(), Day(12)); }

Status Ingest(Process& process) { return Done(Orders(process).Ingest()); }

Command Delivering(const std::string& name, const std::vector<std::string>& changes) {
  return [=](Process& process) { return Deliver(process, name, changes); };
}

Command Snapshotting(int day, bool rebuild) {
  return [=](Process& process) { return Done(Orders(process).Snapshot(day, rebuild)); };
}

Result<std::string> ReadHudi(Process& process, const std::string& location) {
  ObjectStore& store = *process.store();
  const auto folders = LH_TRY(ListedPartitions(process, location));
  for (const std::string& folder : folders) {
    if (LH_TRY(store.List(folder, Depth::kChildren)).empty()) {
      return Fail(ErrorKind::kFailed, "the catalog lists {}, which is gone", folder);
    }
  }
  if (!LH_TRY(inspect::IsHudiTable(store, location))) return "";
  std::string text;
  const auto output = inspect::MakeCsvOutput(process.env(), inspect::Formulas::kKeep, [&](std::string_view more) {
    text += more;
    return Status();
  });
  if (const auto source = LH_TRY(inspect::OpenHudiRows(process.env(), store, {.location = location}))) {
    LH_TRY(inspect::Cat(process.env(), *source, *output));
  }
  std::multiset<std::string> rows;
  for (const std::string_view line : Split(Trim(text), '\n') | std::views::drop(1)) {
    const auto cells = Split(line, ',');  // id, ts, year, month, day
    rows.insert(fmt::format("{}:{}{}", cells.at(4), cells[0], ParseInt(cells[1].substr(8, 2)).value_or(0)));
  }
  return fmt::to_string(fmt::join(rows, " "));
}

Watch WatchHudi(const std::string& location, std::vector<std::string> states) {
  return {[location](Process& process) { return ReadHudi(process, location); }, std::move(states)};
}

Result<std::string> PipelineRemains(Process& process) {
  const Orders orders(process);
  const cdc::VerifyResult verified = LH_TRY(cdc::Verify(orders.context()));
  if (!verified.findings.empty()) return Fail(ErrorKind::kFailed, "{}", verified.findings.front().message);
  const cdc::StatusResult status = LH_TRY(cdc::ReadStatus(orders.context()));
  if (!status.pending_instants.empty()) return Fail(ErrorKind::kFailed, "{} is pending", status.pending_instants);

  std::string text;
  for (const cdc::LedgerEntry& entry : status.ledger) text += fmt::format("{} {}; ", entry.path, NameOf(entry.status));
  for (const std::string& location : {kBronze, kSilver}) {
    const auto partitions = LH_TRY(ListedPartitions(process, location));
    const auto listing = LH_TRY(hudi::FileListing::Load(*process.store(), location));
    text += fmt::format("{} listed, {} stored, {} files; ", partitions, listing.partitions, listing.files.size());
  }
  LH_TRY(Deliver(process, "late", {"U gone 2"}));
  return text + (LH_TRY(orders.Ingest()).late == 1 ? "a late change loses" : "a late change wins");
}

}  // namespace lakehand::faults

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "report/jobs/history_forms.h"
#include "report/jobs/schema_changes.h"
#include "report/jobs/snapshot_writer.h"

namespace lakehand::report {
namespace {

// A HistoryRow holds what an event's row says, but for its time and its table.
struct HistoryRow {
  Cell change = "";
  std::string rows;
  std::string files;
  std::optional<std::int64_t> previous;
  std::optional<std::int64_t> snapshot;
  std::vector<std::string> details;
};

// Returns the row of each kind of event.
struct HistoryRowOf {
  // Returns text such as "+5 -208".
  static std::string AddedAndRemoved(std::int64_t added, std::int64_t removed) {
    if (removed <= 0) return added == 0 ? "" : "+" + HumanCount(added);
    return fmt::format("{}-{}", added == 0 ? "" : fmt::format("+{} ", HumanCount(added)), HumanCount(removed));
  }

  HistoryRow operator()(const history::Creation& /*creation*/) const { return {{"create", Tone::kGood}}; }

  HistoryRow operator()(const history::Commit& commit) const {
    const iceberg::Snapshot& snapshot = commit.snapshot;
    const auto count = [&](const char* key) {
      constexpr std::int64_t kMost = std::int64_t{1} << 60U;  // Sums of such counts cannot overflow.
      return std::clamp<std::int64_t>(snapshot.SummaryCount(key).value_or(0), 0, kMost);
    };
    const std::string operation = snapshot.SummaryText("operation").value_or("commit");
    // A deletion vector repeats the positions of the one that it replaces, and a removed file takes its deletes along.
    const std::int64_t removed =
        count("deleted-records") + count("added-position-deletes") - count("removed-position-deletes");
    const std::int64_t by_equality = count("added-equality-deletes");
    const bool removes_rows = operation != "replace" && (removed > 0 || by_equality > 0);
    HistoryRow row{.change = {operation, removes_rows ? Tone::kWarning : Tone::kPlain},
                   .rows = AddedAndRemoved(count("added-records"), removed),
                   .files = AddedAndRemoved(count("added-data-files") + count("added-delete-files"),
                                            count("deleted-data-files") + count("removed-delete-files")),
                   .previous = snapshot.parent_id,
                   .snapshot = snapshot.id};
    if (commit.staged) {
      row.details.emplace_back("staged, on no branch");
    } else if (commit.branch != "main") {
      row.details.push_back(commit.branch ? "on branch " + *commit.branch : "branch unknown");
    }
    if (by_equality > 0) row.details.push_back(Counted(by_equality, "equality delete"));
    if (std::string writer = SnapshotWriterText(snapshot); !writer.empty()) row.details.push_back(std::move(writer));
    return row;
  }

  HistoryRow operator()(const history::SchemaUpdate& update) const {
    HistoryRow row{{"schema", Tone::kStrong}};
    for (const iceberg::SchemaChange& change : update.changes) row.details.push_back(SchemaChangeText(change));
    return row;
  }

  HistoryRow operator()(const history::PartitioningUpdate& update) const {
    const auto text = [](const std::vector<std::string>& terms) {
      return terms.empty() ? std::string("unpartitioned") : fmt::format("by {}", fmt::join(terms, ", "));
    };
    return {.change = {"partitioning", Tone::kStrong},
            .details = {fmt::format("now {}; was {}", text(update.after), text(update.before))}};
  }

  HistoryRow operator()(const history::RefUpdate& update) const {
    constexpr std::array kVerbs = {"created", "moved", "rolled back", "removed"};
    return {.change = {update.kind == history::RefUpdate::Kind::kRolledBack ? "rollback" : update.type, Tone::kStrong},
            .previous = update.from,
            .snapshot = update.to,
            .details = {fmt::format("{} {}", kVerbs.at(std::to_underlying(update.kind)), update.name)}};
  }

  HistoryRow operator()(const history::Expiry& expiry) const {
    return {.change = {"expire", Tone::kFaint}, .details = {Counted(expiry.snapshots, "snapshot")}};
  }
};

std::vector<Cell> HistoryCells(const EventOfTable& item, bool names_table) {
  const history::When& when = item.event->when;
  HistoryRow row = std::visit(HistoryRowOf(), item.event->what);
  const auto has_expired = [&](std::optional<std::int64_t> id) { return id && item.table->expired.contains(*id); };
  const auto id_cell = [&](std::optional<std::int64_t> id) {
    return Cell(id ? std::to_string(*id) : "", has_expired(id) ? Tone::kFaint : Tone::kPlain);
  };
  if (has_expired(row.snapshot)) {
    row.details.emplace_back("expired");
  } else if (has_expired(row.previous)) {
    row.details.emplace_back("previous expired");
  }
  if (!when.IsExact())
    row.details.push_back("time unknown" + (when.earliest ? ", after " + FormatSecond(*when.earliest) : ""));

  std::vector<Cell> cells = {(when.IsExact() ? "" : "by ") + FormatSecond(when.latest),
                             std::move(row.change),
                             std::move(row.rows),
                             std::move(row.files),
                             id_cell(row.previous),
                             id_cell(row.snapshot),
                             fmt::format("{}", fmt::join(row.details, "; "))};
  if (names_table) cells.insert(cells.begin() + 1, item.table->table);
  return cells;
}

std::string HistoryGapsText(std::span<const history::TableHistory> tables, const Style& style) {
  std::string text;
  for (const history::TableHistory& table : tables) {
    for (const history::Gap& gap : table.gaps) {
      const std::string span =
          gap.when.earliest ? fmt::format("from {} to", FormatSecond(*gap.when.earliest)) : "up to";
      text +=
          Paint(style, Tone::kWarning,
                fmt::format("{}: incomplete {} {}: {}.", table.table, span, FormatSecond(gap.when.latest), gap.why));
      text += '\n';
    }
  }
  if (text.empty()) return text;
  return text + Paint(style, Tone::kFaint, "There, expired commits and changes that were undone may be missing.") +
         '\n';
}

// Returns the two commands that take a row's ids, if any row has ids that they can take.
std::string HistoryAdvice(std::span<const history::TableHistory> tables, std::span<const EventOfTable> events,
                          const Style& style) {
  const bool applies = std::ranges::any_of(events, [](const EventOfTable& item) {
    const auto* commit = std::get_if<history::Commit>(&item.event->what);
    return commit != nullptr && commit->snapshot.parent_id &&
           !item.table->expired.contains(*commit->snapshot.parent_id);
  });
  if (!applies) return "";
  // `rollback` takes only a table in a catalog.
  const bool is_location = catalog::IsLocation(tables.front().table);
  TextTable advice;
  advice.Add({{"To see what a commit did:", Tone::kFaint}, "lakehand diff TABLE --from PREVIOUS --to SNAPSHOT"});
  if (!is_location) advice.Add({{"To undo it and all since:", Tone::kFaint}, "lakehand rollback TABLE --to PREVIOUS"});
  return advice.Render(style);
}

}  // namespace

std::string HistoryText(std::span<const history::TableHistory> tables, std::span<const EventOfTable> events,
                        const Style& style) {
  const bool names_table = tables.size() != 1;
  std::vector<std::string> headings = {"TIME", "CHANGE", ">ROWS", ">FILES", "PREVIOUS", "SNAPSHOT", ""};
  if (names_table) headings.insert(headings.begin() + 1, "TABLE");
  TextTable text(std::move(headings));
  std::int64_t commits = 0;
  for (const EventOfTable& item : events) {
    text.Add(HistoryCells(item, names_table));
    commits += std::holds_alternative<history::Commit>(item.event->what) ? 1 : 0;
  }
  const std::int64_t failed = std::ranges::count_if(tables, [](const auto& table) { return table.error.has_value(); });
  const std::string subject = names_table ? Counted(std::ssize(tables), "table") : Printable(tables.front().table);
  return fmt::format("{}{}{}{}: {} and {}{}.\n", text.Render(style), HistoryGapsText(tables, style),
                     HistoryAdvice(tables, events, style), subject, Counted(commits, "commit"),
                     Counted(std::ssize(events) - commits, "other change"),
                     failed == 0 ? "" : fmt::format("; {} could not be read", Counted(failed, "table")));
}

}  // namespace lakehand::report

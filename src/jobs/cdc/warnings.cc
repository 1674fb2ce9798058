#include "jobs/cdc/warnings.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include <arrow/api.h>

#include "base/text.h"
#include "changes/envelope/log_position.h"
#include "changes/envelope/markers.h"
#include "changes/names.h"
#include "jobs/cdc/ledger_files.h"
#include "jobs/cdc/rounds/column_defaults.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

using changes::CaveatKind;

// A Wording holds the name and the text of the warning for one kind of caveat.
struct Wording {
  std::string_view name;
  std::string_view text;  // In the text, {0} is the column, {1} the count, and {2} the command that reloads.
};

// The wordings are in the order of CaveatKind.
constexpr auto kWordings = std::to_array<Wording>({
    {"infinity", "column '{0}': {1} infinite, or beyond the year 9999, and stored as 9999-12-31 or 0001-01-01"},
    {"zero_date", "column '{0}': {1} a zero date, and stored as null"},
    {"nan_decimal", "column '{0}': {1} NaN or infinite, which no decimal holds, and stored as null"},
    {"julian_date", "column '{0}': {1} in the Julian calendar, and stored as the day of that name in today's"},
    {"unchanged_value",
     "column '{0}': {1} sent as unchanged, with no earlier row to take it from, so Debezium's placeholder or null "
     "is stored. If the earlier change has arrived since, run {2}. Otherwise take an incremental snapshot, and set "
     "REPLICA IDENTITY FULL on the source table"},
    {"null_for_array",
     "column '{0}': {1} null where a large array was. Debezium also sends null for such an array if it is "
     "unchanged. Set REPLICA IDENTITY FULL on the source table, and take an incremental snapshot"},
    {"fine_time",
     "column '{0}': {1} finer than a microsecond, and cut to that, so two keys or two changes may count as one. "
     "Declare the column as string in source.columns, and run {2}"},
    {"nan_order", "order-by column '{0}': {1} NaN, which counts as null, and so loses to every other change"},
    {"local_time",
     "column '{0}': {1} without an offset, and read in the pipeline's time zone, though DMS writes its own times "
     "in UTC. Set source.timezone, and run {2} if that changes the zone"},
    {"guessed_time_unit",
     "column '{0}': {1} a time of day whose unit is guessed. Declare the column as time(3) if it counts milliseconds, "
     "or time(6) if microseconds, and run {2}"},
    {"guessed_bytes", "column '{0}': {1} text whose bytes are guessed. Set source.bytes to base64 or hex, and run {2}"},
    {"no_schema",
     "column '{0}' looks like a decimal, bytes or a time that Debezium has coded, but the messages have no schema, "
     "so it is stored as it came. Declare its type in source.columns, and run {2}"},
    {"no_delete_marks",
     "flattened messages have no __deleted, so deletes are lost. In the connector's transform, set "
     "delete.tombstone.handling.mode=rewrite, and take a new snapshot"},
    {"unread_deletes",
     "column '{0}' seems to mark deletes, but is stored as data, so deleted rows stay. For Debezium's rows, set "
     "source.format to debezium, and give bronze and silver new locations. For I, U and D, set source.op-column, and "
     "run {2}. If it is data, declare it in source.columns"},
    {"doubtful_old_key",
     "key column '{0}': {1} changed from a value that Debezium may have made up, so the old key is not deleted. "
     "Key the pipeline by the table's replica identity"},
    {"no_position",
     "messages have no log position, or only a part of one, so the order of arrival decides which change wins. Put the "
     "whole position in add.fields (for MySQL: file,pos,row), or set order-by"},
    {"end_of_day", "column '{0}': {1} 24:00, which no time of day holds, and stored as 23:59:59.999999"},
    {"flat_array",
     "column '{0}': {1} an array of several dimensions, and stored as one list. To keep its shape, declare the column "
     "as string in source.columns, and run {2}"},
    {"bad_message", "bad messages were skipped, and their changes are lost: {1} set aside under source.location"},
});
static_assert(kWordings.size() == static_cast<std::size_t>(CaveatKind::kBadMessage) + 1);

std::string ReloadCommand(const Pipeline& pipeline) {
  return fmt::format("`lakehand cdc reload {}`", ShellWord(pipeline.name));
}

// Names holds the stored names of columns, in lower case.
using Names = std::set<std::string>;

Names NamesOf(const std::vector<std::string>& columns) {
  Names names;
  for (const std::string& column : columns) names.insert(Lower(column));
  return names;
}

// Returns the table's columns that came from the feed.
std::vector<std::string> FeedColumnsOf(const SchemaPtr& schema) {
  std::vector<std::string> names = schema->field_names();
  std::erase_if(names, [](const std::string& name) {
    return name == changes::kSourceTime || name == changes::kSourcePosition || name == changes::kSourceLoad;
  });
  return names;
}

std::string WarningOfNewColumn(const arrow::Field& column) {
  if (!ColumnDefaultOf(column)) {
    return fmt::format(
        "column '{}' is new. If it has a default, the source's older rows have that, but here they have null until "
        "the source sends them again, as in an incremental snapshot",
        column.name());
  }
  return fmt::format(
      "column '{}' is new, and older rows get its default. If the source's rows have other values, as when the column "
      "was excluded until now or is a serial one, take an incremental snapshot",
      column.name());
}

bool ArrivesOutOfOrder(const changes::Source& source, std::span<const LedgerEntry* const> applied,
                       const LedgerEntry& arriving, const MergeCounts& counts) {
  const std::optional<Time> named = changes::TimeInName(source, arriving.path);
  if (!named) return false;
  // The files with later names are at the end of the ledger.
  for (const LedgerEntry* entry : applied | std::views::reverse) {
    const std::optional<Time> other = changes::TimeInName(source, entry->path);
    if (other && other <= named) break;
    if (other && counts.ties + arriving.unordered_deletes + entry->unordered_deletes > 0) return true;
  }
  return false;
}

}  // namespace

std::string_view NameOf(CaveatKind kind) { return kWordings.at(static_cast<std::size_t>(kind)).name; }

std::vector<changes::Caveat> CaveatsThatMatter(const changes::Caveats& caveats, const changes::Source& source,
                                               const MergeCounts& counts) {
  std::vector<changes::Caveat> all = caveats.all;
  std::erase_if(all, [&](const changes::Caveat& caveat) {
    if (caveat.kind == CaveatKind::kFineTime) {
      const bool may_cause_ties = changes::HasName(source.order_by, caveat.column) && counts.ties > 0;
      return !may_cause_ties && !changes::HasName(source.key, caveat.column);
    }
    return caveat.kind == CaveatKind::kLocalTime && !changes::AsConfigured(caveat.column, source);
  });
  return all;
}

std::string WarningOf(const changes::Caveat& caveat, const Pipeline& pipeline) {
  const std::string count = caveat.count == 1 ? "1 value is" : fmt::format("{} values are", caveat.count);
  std::string_view text = kWordings.at(static_cast<std::size_t>(caveat.kind)).text;
  if (caveat.kind == CaveatKind::kUnchangedValue && pipeline.source.format == changes::Format::kPostgres) {
    text =
        "column '{0}': {1} sent as unchanged, with no earlier row to take it from, so a placeholder or null is stored. "
        "Run {2}";
  }
  return fmt::format(fmt::runtime(text), caveat.column, count, ReloadCommand(pipeline));
}

std::vector<std::string> WarningsOfOrder(const Pipeline& pipeline, std::span<const LedgerEntry* const> applied,
                                         std::span<const LedgerEntry* const> arriving, const MergeCounts& counts) {
  const changes::Source& source = pipeline.source;
  std::vector<std::string> warnings;
  LedgerEntry newest;
  for (const LedgerEntry* entry : applied) {
    newest.change_position = std::max(newest.change_position, entry->newest_position());
    newest.newest_us = std::max(newest.newest_us, entry->newest_us);
  }
  const auto any = [&](const auto& is_so) { return std::ranges::any_of(arriving, is_so); };
  const auto has_restarted = [&](const LedgerEntry* entry) {
    return !entry->newest_position().empty() && entry->newest_position() < newest.change_position &&
           entry->newest_us > newest.newest_us + kMinuteUs;
  };
  if (counts.late > 0 && source.format == changes::Format::kDebezium && any(has_restarted)) {
    warnings.push_back(fmt::format(
        "{} newer changes lost to older ones with a higher log position, so the source's log has started again. Take a "
        "new snapshot, and run {}",
        counts.late, ReloadCommand(pipeline)));
  }
  const auto has_time_of_writing = [&](const LedgerEntry* entry) {
    return entry->changes > 0 && entry->newest_us == 0 && entry->file_time_us == entry->modified_us &&
           !changes::IsLoadFile(source, entry->path);
  };
  if (counts.late > 0 && OrdersByFileTime(source) && any(has_time_of_writing)) {
    warnings.push_back(fmt::format(
        "{} changes lost to a file that was written later than theirs, though it comes before by name or by "
        "arrival. The files' times may not be the changes' order: a pipeline with an event-time or order-by does "
        "not depend on them",
        counts.late));
  }
  if (OrdersByFileTime(source)) return warnings;
  const auto late = std::ranges::find_if(
      arriving, [&](const LedgerEntry* entry) { return ArrivesOutOfOrder(source, applied, *entry, counts); });
  if (late != arriving.end()) {
    warnings.push_back(
        fmt::format("{} arrived after a file that DMS wrote later, and some of their changes have the same order-by "
                    "value, or none, so an older one may have won. {} reads the files in the order of their names",
                    (*late)->path, ReloadCommand(pipeline)));
  }
  return warnings;
}

std::vector<std::string> WarningsOfColumns(const Pipeline& pipeline, std::span<const LedgerEntry* const> applied,
                                           const changes::Observations& seen, const SchemaPtr& stored,
                                           const SchemaPtr& merged, BronzeState& state) {
  std::vector<std::string> warnings;
  for (const std::string& name : pipeline.source.excluded) {
    if (!stored || !changes::HasName(stored->field_names(), name, pipeline.source)) continue;
    warnings.push_back(
        fmt::format("column '{}' is excluded, but older rows have it until {}", name, ReloadCommand(pipeline)));
  }
  if (!stored) state.feed_columns = state.gone_columns = {};
  if (seen.column_lists.empty() || !merged) return warnings;
  const changes::ColumnList& newest =
      *std::ranges::max_element(seen.column_lists | std::views::reverse, {}, &changes::ColumnList::position);
  const auto is_newer = [&](const LedgerEntry* entry) { return entry->change_position > newest.position; };
  if (stored && !newest.position.empty() && std::ranges::any_of(applied, is_newer) &&
      !changes::IsUnanchoredPosition(newest.position)) {
    return warnings;
  }

  std::vector<Names> earlier;
  if (stored) earlier.push_back(NamesOf(state.feed_columns.empty() ? FeedColumnsOf(stored) : state.feed_columns));
  for (const changes::ColumnList& list : seen.column_lists) earlier.push_back(NamesOf(list.names));
  const Names present = NamesOf(newest.names);
  const Names with_default = NamesOf(newest.with_default);
  const auto old_defaults = ColumnDefaultsOf(stored);
  for (const std::string& name : FeedColumnsOf(merged)) {
    const std::string folded = Lower(name);
    const auto lists_it = [&](const Names& names) { return names.contains(folded); };
    if (changes::HasName(pipeline.source.excluded, name, pipeline.source) || name.starts_with(changes::kBeforePrefix))
      continue;
    if (!present.contains(folded) && std::ranges::any_of(earlier, lists_it)) {
      if (!std::ranges::contains(state.gone_columns, folded)) state.gone_columns.push_back(folded);
      // A capture from PostgreSQL tells a rename from a drop by itself.
      const std::string way_on =
          pipeline.source.format == changes::Format::kPostgres
              ? "To remove it,"
              : fmt::format("If it was renamed, set `source.rename: {{NEW_NAME: {}}}`, and", name);
      warnings.push_back(
          fmt::format("column '{}' is no longer in the feed. Older rows keep it, and newer ones have {}. {} run {}",
                      name, old_defaults.contains(name) ? "its default" : "null", way_on, ReloadCommand(pipeline)));
    } else if (present.contains(folded) && std::erase(state.gone_columns, folded) > 0) {
      warnings.push_back(fmt::format(
          "column '{}' is in the feed again. If it was dropped and added, older rows still have its old values, until "
          "the source sends them again",
          name));
    } else if (with_default.contains(folded) && !std::ranges::all_of(earlier, lists_it)) {
      warnings.push_back(WarningOfNewColumn(*merged->GetFieldByName(name)));
    }
  }
  state.feed_columns = newest.names;
  return warnings;
}

Status WarnOfFiles(const Context& context, const IngestOptions& options, const PendingFiles& pending,
                   const Ledger& ledger, std::span<const LedgerEntry> new_entries) {
  const Pipeline& pipeline = context.pipeline;
  const auto warn = [&](std::string_view text) {
    context.env().events.Warn(fmt::format("{}: {}", pipeline.name, text));
  };
  for (const ObjectInfo& file : pending.unfinished)
    warn(fmt::format("{} stays waiting: {}", file.path, WhyUnfinished(file)));
  for (const std::string& path : options.skip_files) {
    const auto is_skipped = [&](const LedgerEntry& entry) {
      return entry.path == path && entry.status == LedgerStatus::kSkipped;
    };
    if (std::ranges::any_of(new_entries, is_skipped) || std::ranges::any_of(ledger.entries(), is_skipped)) continue;
    warn(fmt::format("--skip-file {} skips nothing, since that file is not waiting to be read", path));
  }
  for (const std::string& path : options.unskip_files) {
    if (std::ranges::contains(pending.waiting, path, &ObjectInfo::path)) continue;
    warn(fmt::format("--unskip-file {} changes nothing, since that file is not skipped", path));
  }
  if (options.reload) return {};
  if (pending.is_emptied && !pipeline.captured && pipeline.source.format == changes::Format::kDms) {
    warn(fmt::format(
        "every applied file has gone from {}. DMS removes them when the source table is truncated or dropped. If it "
        "was, `lakehand cdc reload {} --allow-missing` keeps only the rows of the files that are there",
        pipeline.source_location, ShellWord(pipeline.name)));
  }
  for (const ObjectInfo& file : pending.waiting) {
    const auto grown = pending.applied_bytes.find(file.path);
    if (grown == pending.applied_bytes.end() || std::ranges::contains(options.skip_files, file.path)) continue;
    const ObjectInfo whole{JoinPath(pipeline.source_location, file.path), file.size_bytes};
    if (!LH_TRY(changes::EndedWithinRow(context.store, whole, grown->second))) continue;
    warn(fmt::format(
        "{} has grown, and was applied while its last row was cut short. `lakehand cdc reload {}` undoes what that "
        "row did",
        file.path, ShellWord(pipeline.name)));
  }
  return {};
}

}  // namespace lakehand::cdc

#include <fmt/ranges.h>

#include "catalog/name.h"
#include "jobs/cdc/verify_source.h"
#include "report/jobs/cdc.h"

namespace lakehand::report {
namespace {

constexpr std::size_t kFilesShown = 10;

std::string Joined(const std::vector<std::string>& words) { return Printable(fmt::to_string(fmt::join(words, ", "))); }

std::string Dates(const std::vector<Date>& days) {
  constexpr std::size_t kDatesShown = 5;
  if (days.size() > kDatesShown)
    return fmt::format("{} days from {} to {}", days.size(), FormatDate(days.front()), FormatDate(days.back()));
  std::vector<std::string> dates(days.size());
  std::ranges::transform(days, dates.begin(), FormatDate);
  return dates.empty() ? "no day" : Joined(dates);
}

class PipelinePrinter {
 public:
  PipelinePrinter(const std::string& name, const PipelineView& view)
      : name_(Paint(view.style, Tone::kStrong, name)),
        dry_run_(view.dry_run),
        lists_files_(view.lists_files),
        style_(view.style) {}

  void Add(const capture::CaptureResult& captured) {
    if (!captured.loaded.empty()) Line("loaded " + Printable(catalog::ListSome(captured.loaded)));
    if (captured.expired_files > 0)
      Line(fmt::format("{} {}", Verb("expired", "expire"), Counted(captured.expired_files, "captured file")));
    const capture::Backlog backlog = captured.backlog.value_or(capture::Backlog());
    // A first run that could not make its slot leaves a checkpoint without a position.
    const bool has_begun = captured.checkpoint > 0 && (backlog.slot.empty() || !captured.position.empty());
    std::string line = "nothing is captured yet";
    if (const capture::Recorded& recorded = captured.recorded; recorded.files > 0) {
      line = fmt::format("captured {} in {}, up to checkpoint {}", Counted(recorded.rows, "row"),
                         Files(recorded.files, recorded.size_bytes), captured.checkpoint);
    } else if (has_begun) {
      line = fmt::format("at checkpoint {}", captured.checkpoint);
    }
    if (backlog.held_bytes)
      line += fmt::format("; the slot {} holds {} of log", Printable(backlog.slot), HumanSize(*backlog.held_bytes));
    if (backlog.messages) line += fmt::format("; {} waiting", Counted(*backlog.messages, "message"));
    Line(line);
  }

  void AddReleased(const std::vector<std::string>& released) {
    Line(released.empty() ? "nothing to release" : Verb("dropped", "drop") + " " + Joined(released));
  }

  void Add(const cdc::IngestResult& ingest) {
    std::int64_t applied = 0;
    std::int64_t skipped = 0;
    for (const cdc::LedgerEntry& file : ingest.files) {
      applied += file.status == cdc::LedgerStatus::kApplied ? 1 : 0;
      skipped += file.status == cdc::LedgerStatus::kSkipped ? 1 : 0;
      if (file.status != cdc::LedgerStatus::kApplied)
        Line(fmt::format("{} {}", Paint(style_, Tone::kWarning, NameOf(file.status)), Printable(file.path)));
    }
    if (!ingest.added_columns.empty()) Line(fmt::format("{} {}", Verb("added", "add"), Joined(ingest.added_columns)));
    for (const cdc::ChangedColumn& column : ingest.changed_columns) {
      Line(Printable(
          fmt::format("{} {} from {} to {}", Verb("changed", "change"), column.name, column.from, column.to)));
    }
    if (ingest.cleaned.files > 0)
      Line(Verb("cleaned", "clean") + " " + Files(ingest.cleaned.files, ingest.cleaned.size_bytes));
    if (ingest.files.empty() && !ingest.reloaded) {
      Line("no new change files");
      return;
    }
    std::string line =
        fmt::format("{} {}{}: {} inserted, {} updated, {} deleted", Verb("applied", "apply"), Counted(applied, "file"),
                    ingest.reloaded    ? " as a reload"
                    : ingest.truncated ? " with a truncate"
                                       : "",
                    HumanCount(ingest.inserted), HumanCount(ingest.updated), HumanCount(ingest.deleted));
    if (ingest.late > 0) line += fmt::format(", {} too late", HumanCount(ingest.late));
    if (skipped > 0) line += fmt::format("; {} skipped", Counted(skipped, "file"));
    if (dry_run_) line += fmt::format("; would write {}", Counted(ingest.written.files, "file"));
    Line(line + Commit(ingest.written));
  }

  void Add(const cdc::DayResult& day) {
    std::string date = FormatDate(day.day);
    if (day.built_on) date += fmt::format(" on top of {}", FormatDate(*day.built_on));
    if (day.action == cdc::DayAction::kExists) {
      Line(fmt::format("silver day {} exists; --rebuild writes it again", date));
      return;
    }
    if (day.action == cdc::DayAction::kMissed) {
      Line(Paint(style_, Tone::kWarning, fmt::format("silver day {} stays missed", date)));
      return;
    }
    const std::string verb =
        day.action == cdc::DayAction::kCopied ? Verb("wrote", "write") : Verb("rebuilt", "rebuild");
    if (dry_run_) {
      const std::string files =
          day.written.files == 0 ? ", which needs no new file" : " in " + Counted(day.written.files, "file");
      Line(fmt::format("{} silver day {}{}", verb, date, files));
      return;
    }
    if (day.written.files == 0 && day.written.rows > 0) {
      Line(fmt::format("tagged silver day {}: {}{}", date, Counted(day.written.rows, "row"), Commit(day.written)));
      return;
    }
    Line(fmt::format("{} silver day {}: {} in {}{}", verb, date, Counted(day.written.rows, "row"),
                     Files(day.written.files, day.written.size_bytes), Commit(day.written)));
  }

  void Add(const cdc::RetainResult& retain) {
    if (retain.dropped.empty()) {
      Line(fmt::format("no day to drop; keeping {}", Dates(retain.kept)));
      return;
    }
    Line(fmt::format("{} {} and {}; keeping {}", Verb("dropped", "drop"), Dates(retain.dropped),
                     Files(retain.cleaned.files, retain.cleaned.size_bytes), Dates(retain.kept)));
  }

  void Add(const cdc::StatusResult& status) {
    if (lists_files_) text_ += Facts(status) + FileTable(status);
    const auto skipped = std::ranges::count(status.ledger, cdc::LedgerStatus::kSkipped, &cdc::LedgerEntry::status);
    std::string line = fmt::format("{} waiting{}, {} taken in, {} skipped", Counted(std::ssize(status.waiting), "file"),
                                   status.waiting.empty() ? "" : fmt::format(" (lag {})", HumanDuration(status.lag)),
                                   HumanCount(std::ssize(status.ledger) - skipped), HumanCount(skipped));
    line += status.last_commit_at ? ", last commit " + Ago(*status.last_commit_at) : ", no commit yet";
    if (!status.days.empty()) line += ", newest day " + FormatDate(status.days.back());
    const auto held = std::ranges::find_if_not(status.waiting, &std::string::empty, &cdc::WaitingFile::reason);
    if (status.blocked) {
      line += fmt::format("; {}{}: {}", Paint(style_, Tone::kBad, "blocked"),
                          status.blocked_by.empty() ? "" : " by " + Printable(status.blocked_by),
                          Printable(status.blocked->message));
    } else if (held != status.waiting.end()) {
      line += Printable(fmt::format("; {} waits because {}", held->path, held->reason));
    }
    Line(line);
    if (status.blocked && lists_files_ && !status.blocked->hint.empty()) Line(Printable(status.blocked->hint));
  }

  void Add(const cdc::SourceComparison& source) {
    constexpr std::size_t kKeysShown = 10;
    for (const cdc::DifferingKey& key : std::span(source.keys).first(std::min(kKeysShown, source.keys.size()))) {
      Line(fmt::format("{} {}{}", Paint(style_, Tone::kBad, cdc::NameOf(key.kind)), Printable(key.key),
                       key.columns.empty() ? "" : " in " + Joined(key.columns)));
    }
    Line(fmt::format("compared with {} of the database: {} differing{}", Counted(source.rows, "row"),
                     Counted(source.differing, "key"),
                     source.unsettled > 0 ? fmt::format(", {} unsettled", HumanCount(source.unsettled)) : ""));
  }

  void Add(const cdc::VerifyResult& verify) {
    if (verify.source) Add(*verify.source);
    for (const cdc::VerifyFinding& finding : verify.findings)
      Line(Paint(style_, Tone::kBad, finding.kind) + ": " + Printable(finding.message));
    Line(fmt::format("checked {} with {}: {}", Counted(verify.files, "file"), Counted(verify.rows, "row"),
                     verify.findings.empty() ? Paint(style_, Tone::kGood, "sound")
                                             : Counted(std::ssize(verify.findings), "finding")));
  }

  void Add(const cdc::AdoptResult& adopt) {
    if (!adopt.key_example.empty()) Line(fmt::format("keys are spelt like '{}'", Printable(adopt.key_example)));
    if (!adopt.dropped_indexes.empty())
      Line(fmt::format("{} the metadata table, with {}", Verb("dropped", "drop"), Joined(adopt.dropped_indexes)));
    const std::string duplicates = fmt::format("{}, for keys such as {}", Counted(adopt.duplicates, "duplicate row"),
                                               Joined(adopt.duplicate_keys));
    if (adopt.duplicates_removed) {
      Line(Verb("removed", "remove") + " " + duplicates + Commit(adopt.written));
    } else if (adopt.duplicates > 0) {
      Line(Paint(style_, Tone::kWarning, "found") + " " + duplicates +
           "; --remove-duplicates keeps the greatest of each");
    }
    if (adopt.was_adopted) {
      Line("already has a ledger, which stays as it is");
      return;
    }
    Line(fmt::format("{} the table: {} marked as applied, {} waiting", Verb("adopted", "adopt"),
                     Counted(adopt.files_marked, "change file"), HumanCount(adopt.files_waiting)));
  }

  void Add(const cdc::ConvertResult& convert) {
    const cdc::Written& written = convert.written;
    const std::string ledger = fmt::format("a ledger of {}", Counted(convert.ledger_files, "change file"));
    if (convert.was_converted) {
      Line("bronze is converted already");
    } else if (dry_run_) {
      Line(fmt::format("would convert bronze, with {}", ledger));
    } else {
      Line(fmt::format("converted bronze: {} in {}, with {}{}", Counted(written.rows, "row"),
                       Files(written.files, written.size_bytes), ledger, Commit(written)));
    }
    if (!convert.days.empty()) Line(fmt::format("{} silver: {}", Verb("converted", "convert"), Dates(convert.days)));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] std::string Facts(const cdc::StatusResult& status) const {
    TextTable facts;
    facts.Add({"bronze", status.last_commit_at
                             ? fmt::format("{}, last commit {} ({})", Files(status.files, status.size_bytes),
                                           status.last_commit, Ago(*status.last_commit_at))
                             : "no commit yet"});
    if (status.snapshot_id) facts.Add({"snapshot", std::to_string(*status.snapshot_id)});
    if (status.newest_event)
      facts.Add({"newest event", fmt::format("{} ({})", FormatTime(*status.newest_event), Ago(*status.newest_event))});
    if (!status.days.empty())
      facts.Add({"silver", fmt::format("{} ({})", Dates(status.days), HumanSize(status.silver_bytes))});
    if (!status.pending_instants.empty())
      facts.Add({"pending", {fmt::to_string(fmt::join(status.pending_instants, ", ")), Tone::kWarning}});
    return facts.Render(style_);
  }

  // Returns a table of every skipped file, the newest of the ledger's other files, and the first pending files. --json
  // has them all.
  [[nodiscard]] std::string FileTable(const cdc::StatusResult& status) const {
    TextTable files({"FILE", "STATUS", "COMMIT", ">CHANGES", "REASON"});
    for (std::size_t i = 0; i < status.ledger.size(); ++i) {
      const cdc::LedgerEntry& file = status.ledger[i];
      const bool skipped = file.status == cdc::LedgerStatus::kSkipped;
      if (!skipped && i + kFilesShown < status.ledger.size()) continue;
      files.Add({file.path,
                 {std::string(NameOf(file.status)), skipped ? Tone::kBad : Tone::kPlain},
                 file.instant.text(),
                 file.status == cdc::LedgerStatus::kApplied ? HumanCount(file.changes) : "",
                 file.reason});
    }
    for (const cdc::WaitingFile& file : std::span(status.waiting).first(std::min(kFilesShown, status.waiting.size()))) {
      files.Add({file.path, {"waiting", Tone::kWarning}, "", "", file.reason});
    }
    const std::string rendered = files.Render(style_);
    return rendered.empty() ? "" : "\n" + rendered + "\n";
  }

  void Line(const std::string& line) { text_ += fmt::format("{}: {}\n", name_, line); }
  [[nodiscard]] std::string Verb(const std::string& done, const std::string& plain) const {
    return dry_run_ ? "would " + plain : done;
  }
  [[nodiscard]] std::string Ago(Time time) const {
    return HumanDuration(std::max(style_.now - time, Duration::zero())) + " ago";
  }
  [[nodiscard]] std::string Commit(const cdc::Written& written) const {
    if (written.instant.empty()) return "";
    // The snapshot's id is what `cat`, `diff` and `rollback` take.
    const std::string commit = written.snapshot_id ? fmt::format("[snapshot {}]", *written.snapshot_id)
                                                   : fmt::format("[commit {}]", written.instant);
    return " " + Paint(style_, Tone::kFaint, commit);
  }
  static std::string Files(std::int64_t count, std::int64_t size_bytes) {
    return fmt::format("{} ({})", Counted(count, "file"), HumanSize(size_bytes));
  }

  std::string name_;
  bool dry_run_;
  bool lists_files_;
  const Style& style_;
  std::string text_;
};

}  // namespace

std::string PipelineText(const cdc::PipelineResult& result, const PipelineView& view) {
  PipelinePrinter printer(result.name, view);
  if (result.capture) printer.Add(*result.capture);
  if (result.released) printer.AddReleased(*result.released);
  if (result.ingest) printer.Add(*result.ingest);
  for (const cdc::DayResult& day : result.days.value_or(std::vector<cdc::DayResult>())) printer.Add(day);
  if (result.retain) printer.Add(*result.retain);
  if (result.status) printer.Add(*result.status);
  if (result.verify) printer.Add(*result.verify);
  if (result.adopt) printer.Add(*result.adopt);
  if (result.convert) printer.Add(*result.convert);
  return printer.text();
}

}  // namespace lakehand::report

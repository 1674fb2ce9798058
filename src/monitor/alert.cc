#include "monitor/alert.h"

#include <algorithm>

#include "base/text.h"
#include "report/terminal/text_table.h"

namespace lakehand::monitor {
namespace {

constexpr std::size_t kSubjectLength = 99;
constexpr std::size_t kLineBytes = 600;
constexpr std::size_t kListBytes = 1600;  // Two lists and the text round them stay under Slack's limit of 4,000.
// In a list that does not fit, this much is given to whole items, and the rest to the names of the other tables.
constexpr std::size_t kWholeItemsBytes = 700;

struct OutcomeText {
  std::string_view what;
  std::string_view advice;
};

OutcomeText DescribeOutcome(const report::Report& report) {
  constexpr std::string_view kNeedsAPerson = "A retry is safe, but will fail in the same way: this needs a person.";
  const bool hopeless = !report.errors.empty() && std::ranges::none_of(report.errors, IsRetryable);
  switch (report.outcome) {
    case report::Outcome::kUsage:
      return {"was refused", "A retry is safe, but will not help until the arguments or the configuration change."};
    case report::Outcome::kPartial:
      return {"failed for some tables",
              hopeless ? kNeedsAPerson : "A retry is safe. It leaves alone the tables that are done."};
    case report::Outcome::kDrift:
      return {"found a problem", "A retry is safe, but will find the same: this needs a person."};
    case report::Outcome::kRetry:
      return {"lost a race with another writer", hopeless ? kNeedsAPerson : "A retry is safe, and should succeed."};
    case report::Outcome::kUnknown:
      return {"left a commit in doubt", "A retry is safe, and settles it. Nothing was deleted."};
    default:
      return {"failed", hopeless ? kNeedsAPerson : "A retry is safe: it resumes, and applies nothing twice."};
  }
}

std::string Line(std::string_view text, std::size_t most_bytes = kLineBytes) {
  std::string line = report::Printable(text);
  if (line.size() > most_bytes) line.replace(most_bytes, std::string::npos, "...");
  // Going through JSON replaces whatever is not UTF-8.
  return ParseJson(DumpJson(line)).value().get<std::string>() + '\n';
}

// Returns the name of the table with which an error, a problem or a notice begins.
std::string_view LeadingName(std::string_view item) {
  return item.substr(0, std::min({item.find(": "), item.find(" is "), item.find(" has ")}));
}

// Returns one line that names as many of the items' tables as fit in `room` bytes, and counts the others.
std::string NamesLine(std::span<const std::string> items, std::size_t room) {
  std::string names;
  std::size_t named = 0;
  for (; named < items.size(); ++named) {
    const std::string name = report::Printable(LeadingName(items[named]));
    if (names.size() + name.size() > room) break;
    names += (named == 0 ? "also " : ", ") + name;
  }
  if (named < items.size()) names += fmt::format("{}and {} more", named == 0 ? "" : ", ", items.size() - named);
  return Line("- " + names, room + kLineBytes);
}

std::string List(const std::vector<std::string>& items) {
  std::vector<std::string> lines;
  std::size_t size_bytes = 0;
  for (std::size_t i = 0; i < items.size() && size_bytes <= kListBytes; ++i)
    size_bytes += lines.emplace_back(Line("- " + items[i])).size();
  const std::size_t room = size_bytes <= kListBytes ? kListBytes : kWholeItemsBytes;
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i > 0 && text.size() + lines[i].size() > room)
      return text + NamesLine(std::span(items).subspan(i), kListBytes - std::min(text.size(), kListBytes));
    text += lines[i];
  }
  return text;
}

// Returns the report's errors and problems, except those that are already alerted.
std::vector<std::string> NewCauses(const report::Report& report) {
  std::vector<std::string> causes;
  for (const Error& error : report.errors) {
    if (report.already_alerted.contains(error.message)) continue;
    causes.push_back(error.hint.empty() ? error.message : fmt::format("{} ({})", error.message, error.hint));
  }
  for (const std::string& problem : report.problems) {
    if (!report.already_alerted.contains(problem)) causes.push_back(problem);
  }
  return causes;
}

std::string Subject(std::string_view run, std::string_view what) {
  std::string subject = fmt::format("lakehand {}", run);
  std::ranges::replace_if(subject, [](char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("{:.{}} {}", subject, kSubjectLength - what.size() - 1, what);
}

}  // namespace

bool IsAlarming(const report::Report& report) {
  if (report.outcome == report::Outcome::kOk || report.outcome == report::Outcome::kInterrupted) return false;
  return report.outcome != report::Outcome::kDrift || !report.drift_is_in_notices;
}

std::optional<Alert> AlertFor(std::string_view run, std::string_view host, const report::Report& report,
                              std::span<const std::string> job_alerts) {
  std::vector<std::string> notices(job_alerts.begin(), job_alerts.end());
  notices.insert(notices.end(), report.notices.begin(), report.notices.end());
  const std::vector<std::string> causes = NewCauses(report);
  if (!IsAlarming(report) || (causes.empty() && !report.already_alerted.empty())) {
    if (notices.empty()) return std::nullopt;
    return Alert{Subject(run, "has news"), Line(fmt::format("lakehand {}, on {}:", run, host)) + List(notices)};
  }
  const OutcomeText outcome_text = DescribeOutcome(report);
  const std::string head = fmt::format("lakehand {:.200} {} (exit {}), on {}:", run, outcome_text.what,
                                       std::to_underlying(report.outcome), host);
  return Alert{Subject(run, outcome_text.what), Line(head) + List(causes) + Line(outcome_text.advice) + List(notices)};
}

}  // namespace lakehand::monitor

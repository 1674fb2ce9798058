#include "cli/console.h"

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <cstdio>

#include <unistd.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "storage/posix_file.h"

namespace lakehand::cli {
namespace {

constexpr int kSchemaVersion = 1;
constexpr auto kBetweenRefreshes = std::chrono::milliseconds(100);
constexpr int kTimestampWidth = std::string_view("2025-02-12T08:30:00Z ").size();

bool WriteTo(std::FILE* stream, std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0;
}

// Puts the time before each line of `text`, which must be empty or end with a line break.
std::string WithTimestamps(std::string_view text) {
  const std::string time = FormatSecond(SystemClock().Now());
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string stamped;
  for (const std::string_view line : Split(text, '\n')) stamped += fmt::format("{} {}\n", time, line);
  return stamped;
}

void KeepRefreshing(const std::stop_token& stop, report::ProgressEvents* events) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, kBetweenRefreshes, [&] { return stop.stop_requested(); })) events->Refresh();
}

Json Envelope(const report::Report& report, const std::vector<std::string>& warnings) {
  Json json = Json::object();
  json["schema_version"] = kSchemaVersion;
  json["status"] = report::StatusName(report.outcome);
  if (report.began) json["started_at"] = FormatTime(*report.began);
  for (const auto& [key, value] : report.json.items()) json.emplace(key, Json(value));
  if (!report.problems.empty()) json["problems"] = report.problems;
  json["warnings"] = warnings;
  return json;
}

// Returns `json` as one line, in ASCII if it is for a terminal. JSON leaves the control characters above ASCII
// unescaped, and a terminal would act on them.
std::string JsonLine(const Json& json, const report::Style& style) {
  return json.dump(-1, ' ', /*ensure_ascii=*/style.width > 0, Json::error_handler_t::replace) + '\n';
}

}  // namespace

Console::Console(bool json, report::Verbosity verbosity, Cancellation& cancellation)
    : json_(json),
      verbosity_(verbosity),
      style_(StyleOf(STDOUT_FILENO)),
      cancellation_(cancellation),
      progress_(SystemClock(), StyleOf(STDERR_FILENO), verbosity,
                [this](std::string_view text) { WriteToStderr(text); }),
      events_(progress_) {}

void Console::StartRefreshing() { refresher_ = std::jthread(KeepRefreshing, &progress_); }

report::Style Console::style() const {
  report::Style style = style_;
  style.now = SystemClock().Now();
  if (watching_ && style.width > 0) style.width = std::max(style.width - kTimestampWidth, 1);
  return style;
}

void Console::WriteToStderr(std::string_view text) const {
  // A progress bar has no line break, and the trace of --verbose tells the time by itself.
  const bool stamps = watching_ && text.ends_with('\n') && verbosity_ != report::Verbosity::kVerbose;
  WriteTo(stderr, stamps ? WithTimestamps(text) : std::string(text));
}

bool Console::ShouldShow(const Error& error, const report::Report& report) const {
  if (error.kind == ErrorKind::kInterrupted) return !watching_ && cancellation_.signal() != SIGPIPE;
  return !watching_ || !report.already_alerted.contains(error.message);
}

Status Console::Write(std::string_view bytes) {
  if (style_.width > 0) progress_.EndStep();  // Otherwise the bar would be drawn over the output.
  if (WriteTo(stdout, bytes)) return {};
  if (errno != EPIPE) return ErrnoError("write to", "standard output");
  if (cancellation_.signal() == 0) cancellation_.Request(SIGPIPE);
  return cancellation_.Check();
}

Status Console::Print(const report::Report& report) {
  progress_.EndStep();
  const std::vector<std::string> warnings = events_.EndPass();
  const bool quiet = verbosity_ == report::Verbosity::kQuiet;
  std::vector<Error> errors = report.errors;
  if (quiet) {
    for (const std::string& problem : report.problems) errors.push_back({.message = problem});
  }
  for (const Error& error : errors) {
    if (ShouldShow(error, report)) progress_.ShowError(error);
  }
  if (json_) return Write(JsonLine(Envelope(report, warnings), style_));
  if (quiet) return {};
  return watching_ ? Write(WithTimestamps(report.text)) : Write(report.text);
}

report::Report FailureReport(const Error& error) {
  report::Report report{.outcome = report::OutcomeOf(error), .errors = {error}};
  report.json["error"] = report::ErrorJson(error);
  return report;
}

}  // namespace lakehand::cli

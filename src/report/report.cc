#include "report/report.h"

#include <algorithm>

#include "base/text.h"

namespace lakehand::report {
namespace {

std::string_view KindName(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kFailed:
      return "failed";
    case ErrorKind::kUsage:
      return "usage";
    case ErrorKind::kNotFound:
      return "not_found";
    case ErrorKind::kDenied:
      return "denied";
    case ErrorKind::kCorrupt:
      return "corrupt";
    case ErrorKind::kUnsupported:
      return "unsupported";
    case ErrorKind::kTransient:
      return "transient";
    case ErrorKind::kConflict:
      return "conflict";
    case ErrorKind::kUnknown:
      return "unknown";
    case ErrorKind::kInterrupted:
      return "interrupted";
  }
  Crash("an error of no kind");
}

bool IsFailure(Outcome outcome) { return outcome == Outcome::kFailed || outcome == Outcome::kUsage; }

}  // namespace

Outcome OutcomeOf(const Error& error) {
  switch (error.kind) {
    case ErrorKind::kUsage:
      return Outcome::kUsage;
    case ErrorKind::kConflict:
      return Outcome::kRetry;
    case ErrorKind::kUnknown:
      return Outcome::kUnknown;
    case ErrorKind::kInterrupted:
      return Outcome::kInterrupted;
    default:
      return Outcome::kFailed;
  }
}

Outcome CombineOutcomes(std::span<const Outcome> outcomes) {
  const auto any = [&](Outcome outcome) { return std::ranges::contains(outcomes, outcome); };
  if (any(Outcome::kUnknown)) return Outcome::kUnknown;
  if (any(Outcome::kInterrupted)) return Outcome::kInterrupted;
  if (std::ranges::any_of(outcomes, IsFailure)) {
    if (!std::ranges::all_of(outcomes, IsFailure)) return Outcome::kPartial;
    return any(Outcome::kFailed) ? Outcome::kFailed : Outcome::kUsage;
  }
  for (const Outcome outcome : {Outcome::kPartial, Outcome::kRetry, Outcome::kDrift}) {
    if (any(outcome)) return outcome;
  }
  return Outcome::kOk;
}

std::string_view StatusName(Outcome outcome) {
  switch (outcome) {
    case Outcome::kOk:
      return "ok";
    case Outcome::kFailed:
    case Outcome::kUsage:
      return "failed";
    case Outcome::kPartial:
      return "partial";
    case Outcome::kDrift:
      return "drift";
    case Outcome::kRetry:
      return "retry";
    case Outcome::kUnknown:
      return "unknown";
    case Outcome::kInterrupted:
      return "interrupted";
  }
  Crash("an outcome with no name");
}

Json ErrorJson(const Error& error) {
  Json json = Json::object();
  json["kind"] = KindName(error.kind);
  json["message"] = error.message;
  json["hint"] = error.hint.empty() ? Json() : Json(error.hint);
  json["retryable"] = IsRetryable(error);
  return json;
}

}  // namespace lakehand::report

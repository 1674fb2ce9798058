#pragma once

#include <string>
#include <vector>

#include "capture/stream.h"
#include "doctor/setup.h"

namespace lakehand::doctor {

enum class Health : std::uint8_t { kOk, kWarning, kFailed };

// A Check is the result of one of the checks that `doctor` makes.
struct Check {
  // The kind is "configuration", "identity", "catalog", "optimizers", "location", "rule", "source" or "alerts".
  std::string kind;
  std::string subject;
  Health health = Health::kOk;
  std::string detail;
  std::string hint;
};

// Returns a check that passed, with the text in `result` as its detail, or one that failed with the error in `result`.
Check CheckOf(std::string kind, std::string subject, const Result<std::string>& result);

// Asks a pipeline's database or broker whether it can be captured. `location` is the pipeline's, which `store` reaches.
std::vector<Check> CheckSource(const std::string& pipeline, capture::Stream& stream, ObjectStore& store,
                               const std::string& location);

// Tries each identity, catalog, location and rule. Catalogs are only read. Where a location may be written, one small
// file is written there and deleted.
Result<std::vector<Check>> RunChecks(const Env& env, const Setup& setup);

}  // namespace lakehand::doctor

#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "capture/database.h"
#include "jobs/cdc/pipeline.h"
#include "jobs/cdc/results.h"

namespace lakehand::cdc {

struct SourceAccess {
  capture::Database& database;
  capture::SourceTable table;
  // `catch_up` returns a checkpoint that has reached `position`. It is set only if the table is captured from
  // `database`.
  std::function<Result<std::shared_ptr<const capture::Checkpoint>>(const std::string& position)> catch_up;
  // Without it, a row that differs is compared again after this long, since its change may be on the way.
  Duration settle = std::chrono::seconds(30);
};

// Compares the database's rows with those that bronze and its waiting files give, and changes neither table. It sets
// `result.source`, and adds a finding if keys differ.
Status VerifyAgainstSource(const Context& context, const SourceAccess& source, VerifyResult& result);

// Returns "missing", "extra" or "changed".
std::string_view NameOf(DifferingKey::Kind kind);

}  // namespace lakehand::cdc

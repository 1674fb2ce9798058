#pragma once

#include <cstdint>

#include "app/session.h"
#include "cli/command.h"

namespace lakehand::cli {

enum class PassKind : std::uint8_t { kIngest, kReload, kRun };

// Runs `cdc ingest`, `cdc reload` or `cdc run`. In a pass each pipeline captures, and then its tables take in their
// files. There is one pass, or with --watch one after another.
Result<report::Report> RunPipelinePasses(app::Session& session, const Arguments& arguments, PassKind kind);

}  // namespace lakehand::cli

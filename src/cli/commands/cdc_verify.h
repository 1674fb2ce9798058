#pragma once

#include "app/session.h"
#include "cli/command.h"

namespace lakehand::cli {

Result<report::Report> RunCdcVerify(app::Session& session, const Arguments& arguments);

}  // namespace lakehand::cli

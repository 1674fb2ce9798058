#pragma once

#include "app/catalogs/catalogs.h"
#include "cli/command.h"
#include "jobs/refs/ref_commit.h"

// `rollback` and `tag` name their table, and vouch for it, in the same way.

namespace lakehand::cli {

Parameter AssumeOwnerOption();

// Reads the argument TABLE and --assume-owner. Makes no request. `catalogs` must outlive the result.
Result<refs::Subject> ResolveRefSubject(app::Catalogs& catalogs, const Arguments& arguments);

}  // namespace lakehand::cli

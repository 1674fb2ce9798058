#pragma once

#include <cstdint>
#include <memory>

#include "app/session.h"
#include "jobs/cdc/pipeline.h"

namespace lakehand::app {

enum class PipelineUse : std::uint8_t { kRead, kWrite };

// Returns the store for a pipeline's files. If bronze or silver has a catalog entry, its folders are reached with that
// catalog's settings. The store writes and deletes only within the two tables' folders and that of any captured files.
// It reads the folders of `old` too, which is a Hudi pipeline or null. `session` must outlive it.
//
// For Hudi it makes no request. For Iceberg it asks the catalogs, fills in the tables' locations, and fails with kUsage
// unless the folders lie apart. A REST server tells where a new table belongs only by beginning to create it, so with
// kRead the location of such a table stays as it is configured, and may be empty.
Result<std::shared_ptr<ObjectStore>> OpenPipelineStore(Session& session, cdc::Pipeline& pipeline, PipelineUse use,
                                                       const cdc::Pipeline* old = nullptr);

}  // namespace lakehand::app

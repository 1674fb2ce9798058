#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/catalogs/catalogs.h"
#include "jobs/cdc/pipeline.h"

namespace lakehand::cli {

// The names under `pipelines:` that these names or patterns pick, in file order. Picking none is an error unless
// `allow_empty`, and an exact name that is not there always is.
Result<std::vector<std::string>> SelectPipelines(const Setting& config, const std::vector<std::string>& patterns,
                                                 const std::vector<std::string>& excluded, bool allow_empty);

Result<cdc::Pipeline> ReadPipeline(Catalogs& catalogs, const std::string& name);

// Storage for a pipeline. The files of a table that has an entry follow that catalog's settings.
Result<std::shared_ptr<ObjectStore>> OpenPipelineStore(Session& session, const cdc::Pipeline& pipeline);

}  // namespace lakehand::cli

#pragma once

#include <string>
#include <vector>

#include "app/catalogs/catalogs.h"
#include "app/source_settings.h"
#include "jobs/cdc/pipeline.h"

namespace lakehand::app {

// TableSettings are the settings of a pipeline that stands for one table, or of one table of many. CheckPipelineKeys
// has passed them.
struct TableSettings {
  std::string name;
  SourceKind kind = SourceKind::kFiles;
  config::Setting all;  // These are laid over `pipeline-defaults:`.
  config::Setting own;  // These are not.
  // The next two are as in cdc::Pipeline.
  std::string source_location;
  std::string shared_source;
  std::vector<std::string> source_key;  // One table of many has this key, which may be empty, unless `key` is set.
};

// Reads the settings that say how changes are read and ordered, and leaves out those of bronze and silver.
Result<cdc::Pipeline> ReadPipelineFeed(const TableSettings& settings);

// Reads and checks all the settings. Opens the catalogs that they name, but makes no request. An Iceberg table that has
// no `location` gets one only from OpenPipelineStore.
Result<cdc::Pipeline> ReadPipeline(Catalogs& catalogs, const TableSettings& settings);

}  // namespace lakehand::app

#pragma once

#include <memory>
#include <vector>

#include "app/pipeline_group.h"
#include "cli/monitor.h"
#include "doctor/setup.h"

namespace lakehand::cli {

struct WholeConfig {
  doctor::Setup setup;
  Monitoring monitoring;
  std::vector<std::unique_ptr<app::PipelineGroup>> groups;  // These pipelines stand for many tables.
  // A part of the configuration that has a mistake is left out of the other members.
  std::vector<Error> mistakes;
};

// Reads every part of the configuration for `doctor`, whereas other commands read only what they need. It makes no
// request. `catalogs` must outlive the result.
Result<WholeConfig> ReadWholeConfig(app::Catalogs& catalogs);

}  // namespace lakehand::cli

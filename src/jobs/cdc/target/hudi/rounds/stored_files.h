#pragma once

#include <string>
#include <vector>

#include "hudi/file_listing.h"
#include "jobs/cdc/target/stored_files.h"

namespace lakehand::cdc {

// Returns base files of the table at `location` as the shared steps know them. A partition is its path.
LiveFiles HudiLiveFiles(const std::string& location, const std::vector<hudi::BaseFile>& files);
// `store` must outlive the result.
FileOpener MakeHudiFileOpener(ObjectStore& store, const ReadingSpec& spec);

}  // namespace lakehand::cdc

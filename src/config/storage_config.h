#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/setting.h"
#include "storage/s3/store.h"

namespace lakehand::cli {

// The keys of `storage:`, longest first. Checks each, and the names of its settings.
Result<std::vector<std::string>> ReadStoragePrefixes(const Setting& storage);

// A catalog's s3.* properties, laid over `prefix`, an entry of `storage:` that may be absent, laid over its client.*.
Result<s3::Settings> ReadS3Settings(std::map<std::string, std::string> properties, const Setting& prefix);

// Properties with which another machine reaches the same place as its own identity. They hold no secret.
std::map<std::string, std::string> ShareableProperties(const s3::Settings& settings);

}  // namespace lakehand::cli

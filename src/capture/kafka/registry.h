#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "avro/schema.h"
#include "base/env.h"

namespace lakehand::kafka {

// A SchemaFinder returns the Avro schema with an id. It fails with kCorrupt if that is malformed, and with kUnsupported
// if there is none or it is of another kind. Any other failure is the registry's, and says nothing about the message.
using SchemaFinder = std::function<Result<avro::Schema>(std::int32_t id)>;

// Returns a finder that asks a registry with Confluent's API, and keeps the schemas that it gets. It is for one thread
// at a time. Makes no request, and fails with kUsage if `url` is malformed. `env` must outlive the result.
Result<SchemaFinder> OpenRegistry(const Env& env, const std::string& url);

}  // namespace lakehand::kafka

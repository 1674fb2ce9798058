#pragma once

#include <string>

#include "capture/kafka/handles.h"
#include "capture/kafka/stream.h"

namespace lakehand::kafka {

// Returns librdkafka's configuration: the user's properties over our defaults. Fails with kUsage for a property that
// librdkafka refuses, or that a capture must set itself.
Result<ConfHandle> MakeConf(const Settings& settings, const Limits& limits);

// Returns the consumer group that is told how far we have read.
std::string GroupOf(const Settings& settings);
// Returns how long a broker may take to answer.
Duration TimeoutOf(const Settings& settings);

}  // namespace lakehand::kafka

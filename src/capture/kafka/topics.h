#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/kafka/client.h"

namespace lakehand::kafka {

using Offsets = std::vector<std::int64_t>;  // This has one offset for each partition, by its number.

// A Topic is what the brokers say of one, at one moment.
struct Topic {
  std::string name;
  std::string cluster_id;
  std::string id;  // Brokers before version 2.8 give none.
  Offsets first;
  Offsets end;                 // An end is where the first open transaction begins, or else the next message's offset.
  std::optional<Error> error;  // With an error, only the name counts.
};

// Returns the topics that `selection` has, without Kafka's own, sorted by name.
Result<std::vector<Topic>> SurveyTopics(Client& client, const capture::Selection& selection);

// Stores each topic's next offsets as those of `group`.
Status CommitGroupOffsets(Client& client, const std::string& group, const std::map<std::string, Offsets>& topics);

}  // namespace lakehand::kafka

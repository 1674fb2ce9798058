#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "capture/stream.h"
#include "net/postgres.h"

namespace lakehand::postgres {

struct Settings {
  std::string pipeline;  // Hints name the pipeline.
  net::PostgresOptions connection;
  std::string slot;
  bool names_slot = false;  // The configuration names the slot, so one that exists already is meant for this pipeline.
  std::string publication;
  std::int64_t max_held_log_bytes = 0;
  capture::Selection tables;
  capture::RulesFinder find_rules;  // ListTables works without it, and without a slot or a publication.
};

// Makes no request. `env` must outlive the stream, whose kind is "postgres".
std::unique_ptr<capture::Stream> OpenStream(const Env& env, Settings settings);

}  // namespace lakehand::postgres

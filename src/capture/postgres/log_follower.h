#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "capture/postgres/log_reader.h"
#include "capture/postgres/type_catalog.h"
#include "capture/recorder.h"

namespace lakehand::postgres {

// A LogFollower records the log's changes of the checkpoint's tables. While calls come often, its connection lasts from
// one to the next, so that the server need not read its log again. After a failure it may only be destroyed.
class LogFollower {
 public:
  // All three must outlive the follower. `session` is an ordinary one.
  LogFollower(const Server& server, Session& session, const Settings& settings)
      : server_(server), session_(session), settings_(settings) {}
  LogFollower(const LogFollower&) = delete;
  LogFollower& operator=(const LogFollower&) = delete;

  // Goes from `position`, which is the checkpoint's, to `target` or beyond. It commits before each acknowledgement.
  Status Follow(capture::Recorder& recorder, Lsn position, Lsn target);

 private:
  using Targets = std::map<Oid, LogTarget>;

  Result<Targets> FindTargets();
  Status SkipLog(Lsn position);
  Status ReadLog(Lsn target);
  Status OpenReader(Lsn position, Targets targets);
  Status Add(const capture::RulesPtr& table, changes::CapturedRows rows);
  Status MarkGivenUp();

  const Server& server_;
  Session& session_;
  const Settings& settings_;
  capture::Recorder* recorder_ = nullptr;  // This is set during Follow.
  Time last_ended_;
  Targets targets_;
  TypeCatalog types_;
  std::map<std::string, std::set<std::string>> noted_columns_;  // The key is a table's name.
  std::map<std::string, std::string> given_up_;                 // These say why, until the next commit has it.
  std::unique_ptr<LogReader> reader_;
};

}  // namespace lakehand::postgres

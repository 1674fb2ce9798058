#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "app/catalogs/catalogs.h"
#include "app/source_settings.h"
#include "capture/stream.h"
#include "jobs/cdc/pipeline.h"

namespace lakehand::app {

using CheckpointPtr = std::shared_ptr<const capture::Checkpoint>;

// A GroupTable is one table of a group. Its pipeline is an error if the table is refused, as when another has its
// target.
struct GroupTable {
  std::string name;  // The name is like shop/public.orders, or the group's own if that stands for one table.
  capture::SourceTable source;
  Result<cdc::Pipeline> pipeline;
};

// A PipelineGroup is one entry under `pipelines:`, which stands for one table or for many. Only one thread at a time
// may use it.
class PipelineGroup {
 public:
  // Reads and checks the entry, with each of its `tables:`. Makes no request. `catalogs` must outlive the group.
  static Result<std::unique_ptr<PipelineGroup>> Open(Catalogs& catalogs, const std::string& name);
  // Opens the group that `name` is, or that it would be a table of. Returns null if there is none. The group has no
  // stream, so that one who only reads a table needs no password for its source.
  static Result<std::unique_ptr<PipelineGroup>> OpenOwnerOf(Catalogs& catalogs, const std::string& name);
  ~PipelineGroup();

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const SharedSource& source() const;
  [[nodiscard]] bool has_many_tables() const;
  // Returns the settings that the tables share. In a name or a location, capture::kAnyTable stands for {schema} and
  // {table}.
  [[nodiscard]] const cdc::Pipeline& common() const;
  // Returns `source.location`, up to any level that stands for a table.
  [[nodiscard]] const std::string& source_location() const;
  // These two return null unless the source is captured, and Open has made the group.
  [[nodiscard]] capture::Stream* stream() const;
  [[nodiscard]] capture::Recorder* recorder() const;

  // The source must be a captured one.
  [[nodiscard]] Result<CheckpointPtr> ReadCheckpoint() const;
  // Returns the database that the tables are compared with. Makes no request.
  [[nodiscard]] Result<std::unique_ptr<capture::Database>> OpenDatabase() const;

  // Returns the tables as the checkpoint or the folders give them now, sorted by name. It does not ask the stream, and
  // reads the checkpoint only if it is not given.
  Result<std::vector<GroupTable>> Tables(CheckpointPtr checkpoint = nullptr);
  // Returns the one of Tables that has this name. Fails with kUsage if there is none.
  Result<cdc::Pipeline> FindTable(const std::string& name);
  // Warns of settings that match none of `tables`, which are all of the group's.
  void WarnOfUnusedSettings(const std::vector<GroupTable>& tables) const;

 private:
  class Impl;
  explicit PipelineGroup(std::unique_ptr<Impl> impl);
  static Result<std::unique_ptr<PipelineGroup>> OpenWithoutStream(Catalogs& catalogs, const std::string& name);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::app

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/catalogs/catalogs.h"
#include "capture/stream.h"
#include "jobs/cdc/pipeline.h"

namespace lakehand::app {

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
  ~PipelineGroup();

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool has_many_tables() const;
  // Returns the settings that the tables share. In a name or a location, kAnyTable stands for {schema} and {table}.
  [[nodiscard]] const cdc::Pipeline& common() const;
  static constexpr std::string_view kAnyTable = "any_table_of_the_pipeline";
  // Returns `source.location`, up to any level that stands for a table.
  [[nodiscard]] const std::string& source_location() const;
  // Returns null unless the source is captured.
  [[nodiscard]] capture::Stream* stream() const;

  // Returns the tables as the checkpoint or the folders give them now, sorted by name. It does not ask the stream.
  Result<std::vector<GroupTable>> Tables();

 private:
  class Impl;
  explicit PipelineGroup(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::app

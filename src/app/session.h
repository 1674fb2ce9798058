#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/setting.h"
#include "jobs/job.h"
#include "report/report.h"
#include "report/terminal/text_table.h"
#include "storage/object_store.h"

namespace lakehand::cli {

class Stores;

// One run of one command: its configuration, limits and output.
class Session {
 public:
  virtual ~Session() = default;

  [[nodiscard]] virtual const JobEnv& job() const = 0;
  [[nodiscard]] const Env& env() const { return job().env; }
  [[nodiscard]] virtual Style style() const = 0;
  [[nodiscard]] virtual bool wants_json() const = 0;

  // The root of lakehand.yaml, its top-level keys checked; absent if there is no file.
  [[nodiscard]] virtual const Setting& config() const = 0;
  // Its whole path; empty if there is none.
  [[nodiscard]] virtual const std::string& config_file() const = 0;
  // The folder of the configuration file, or else the working folder.
  [[nodiscard]] virtual const std::string& home() const = 0;
  // A LOCATION or FILE argument as a whole path.
  [[nodiscard]] virtual std::string Resolve(std::string_view argument) const = 0;

  // Storage for any path, as seen by a catalog with these properties.
  virtual std::shared_ptr<ObjectStore> OpenStore(const std::map<std::string, std::string>& properties) = 0;
  // Storage for any path, outside any catalog.
  virtual ObjectStore& store() = 0;
  [[nodiscard]] virtual const Stores& stores() const = 0;

  // Writes to stdout now, for output too large or too early for a Report.
  virtual Status Write(std::string_view bytes) = 0;
  // Prints a report before the command's end, as --watch does after each pass.
  virtual Status Print(const Report& report) = 0;
  // Runs another command line, without the program's name, as if typed in `folder`.
  virtual Result<Report> RunIn(const std::string& folder, const std::vector<std::string>& words) = 0;
};

}  // namespace lakehand::cli

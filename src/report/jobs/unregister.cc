#include "report/jobs/unregister.h"

#include "base/text.h"
#include "report/tally.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {

Report DescribeUnregistration(const sync::Unregistration& result, bool dry_run) {
  const bool existed = !result.metadata_location.empty();
  Report report;
  report.json = {{"dry_run", dry_run},
                 {"table", result.table},
                 {"action", existed ? "drop" : "none"},
                 {"metadata_location", NullIfEmpty(result.metadata_location)},
                 {"mirror_of", JsonOrNull(result.mirror_of)},
                 {"undo_command", existed ? Json(result.UndoCommand()) : Json()}};
  const auto add = [&](const std::string& line) { report.text += Printable(line) + '\n'; };
  if (!existed) {
    add(fmt::format("There is no entry {}, so there is nothing to do.", result.table));
    return report;
  }
  add("To bring it back: " + result.UndoCommand());
  if (result.mirror_of) {
    add(fmt::format("It is a mirror, which its next sync brings back as one: lakehand sync {} {}",
                    ShellWord(*result.mirror_of), ShellWord(result.table)));
  }
  add(fmt::format("{} {}. Its files stay.", result.table, dry_run ? "would be unregistered" : "is unregistered"));
  return report;
}

}  // namespace lakehand::report

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/tables.h"
#include "report/report.h"

namespace lakehand::report {

// A DraftSetting is one line under `source:`, and any lines that are nested in it.
struct DraftSetting {
  std::string key;
  Json value;  // This is a text, a list of texts, or an object of texts. Any ${ in them is meant as a variable.
  std::string comment;
};

struct DraftTable {
  capture::SourceTable source;
  std::optional<Error> refusal;  // This says why the table is left out.
};

// A PipelineDraft is what `cdc init` has found out about a source. It holds no secret.
struct PipelineDraft {
  std::string name;
  std::string into;  // This is catalog:namespace.
  std::vector<DraftSetting> source;
  std::vector<DraftTable> tables;
  bool has_many_tables = true;
  bool needs_key = false;     // The source tells no table's key.
  bool defines_glue = false;  // The configuration must also have the catalog `glue`.
};

// Returns the name by which the settings know a table.
std::string NameInDraft(const capture::SourceTable& table);

// Returns `text` as it must be written in a setting, so that no part of it is taken for a variable.
std::string LiteralSetting(std::string_view text);

// The report's text is the configuration.
Report DescribeDraft(const PipelineDraft& draft);

}  // namespace lakehand::report

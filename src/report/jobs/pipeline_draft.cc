#include "report/jobs/pipeline_draft.h"

#include <map>
#include <set>

#include <fmt/ranges.h>

#include "base/text.h"
#include "changes/names.h"
#include "report/tally.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {
namespace {

// A text in JSON's quotes is one in YAML too.
std::string YamlText(const std::string& text) { return DumpJson(Json(text)); }

class DraftPrinter {
 public:
  explicit DraftPrinter(const PipelineDraft& draft) : draft_(draft) {
    std::set<std::string> names;
    for (const DraftTable& table : draft.tables) {
      if (table.refusal) continue;
      taken_.push_back(&table.source);
      const bool is_new = names.insert(changes::FoldedName(table.source.table)).second;
      names_schemas_ = names_schemas_ || (!is_new && !table.source.schema.empty());
    }
  }

  std::string Print() && {
    Comment(0, fmt::format("`lakehand doctor` checks this file, and `lakehand cdc run {} --watch 10s` runs it.",
                           ShellWord(draft_.name)));
    if (draft_.defines_glue) AddGlue();
    text_ += fmt::format("pipelines:\n  {}:\n    table-format: iceberg\n    source:\n", YamlText(draft_.name));
    for (const DraftSetting& setting : draft_.source) AddSetting(setting);
    AddRefused();
    if (draft_.needs_key) {
      Comment(2, "Name the columns that tell one row from another. Nothing runs until you do.");
      Comment(2, "key: [id]");
    }
    const std::string table = !draft_.has_many_tables ? changes::FoldedName(taken_.front()->table)
                              : names_schemas_        ? "{schema}_{table}"
                                                      : "{table}";
    text_ += fmt::format("    bronze:\n      table: {}\n", Target(table));
    Comment(3, "This suits large tables whose changes are spread all over:");
    Comment(3, "properties: {write.merge.mode: merge-on-read}");
    Comment(2, "Replaced files stay for at least 10 commits. If a query may take longer than those, set:");
    Comment(2, "keep-superseded: 15m");
    text_ += "    silver:\n";
    Comment(3, "Each day is a tag on bronze. For a table of its own, give `table` in place of `mode`.");
    text_ += "      mode: tag\n      retain: 3d\n";
    if (draft_.has_many_tables) AddTables();
    return std::move(text_);
  }

 private:
  void Comment(int depth, std::string_view lines) {
    for (const std::string_view line : Split(lines, '\n'))
      text_ += fmt::format("{}# {}\n", std::string(2 * depth, ' '), Printable(line));
  }

  [[nodiscard]] std::string Target(const std::string& table) const {
    return YamlText(LiteralSetting(draft_.into) + "." + table);
  }

  void AddGlue() {
    text_ += "catalog:\n  glue:\n";
    Comment(2, "The region and the credentials are AWS's usual ones, as from AWS_REGION and AWS_PROFILE.");
    text_ += "    type: glue\n";
    Comment(2, "New tables go to their database's location. A database that has none, or is new, needs this:");
    Comment(2, "warehouse: s3://BUCKET/warehouse");
  }

  void AddSetting(const DraftSetting& setting) {
    Comment(3, setting.comment);
    if (!setting.value.is_object()) {
      text_ += fmt::format("      {}: {}\n", setting.key, DumpJson(setting.value));
      return;
    }
    text_ += fmt::format("      {}:\n", setting.key);
    for (const auto& member : setting.value.items())
      text_ += fmt::format("        {}: {}\n", YamlText(member.key()), DumpJson(member.value()));
  }

  void AddRefused() {
    if (taken_.size() == draft_.tables.size()) return;
    Comment(3, "A table stays out while it is listed here, also once it is mended.");
    text_ += "      exclude-tables:\n";
    for (const DraftTable& table : draft_.tables) {
      if (!table.refusal) continue;
      Comment(4, table.refusal->message);
      Comment(4, table.refusal->hint);
      text_ += fmt::format("        - {}\n", YamlText(LiteralSetting(NameInDraft(table.source))));
    }
  }

  // Returns a name of its own for each table whose usual one an earlier table has, as `Orders` and `orders` do.
  [[nodiscard]] std::map<const capture::SourceTable*, std::string> OwnTargets() const {
    const auto usual = [&](const capture::SourceTable* table) {
      return (names_schemas_ ? changes::FoldedName(table->schema) + "_" : "") + changes::FoldedName(table->table);
    };
    std::set<std::string> all;
    for (const capture::SourceTable* table : taken_) all.insert(usual(table));
    std::set<std::string> seen;
    std::map<const capture::SourceTable*, std::string> own;
    for (const capture::SourceTable* table : taken_) {
      if (seen.insert(usual(table)).second) continue;
      int number = 2;
      while (!all.insert(fmt::format("{}_{}", usual(table), number)).second) ++number;
      own[table] = fmt::format("{}_{}", usual(table), number);
    }
    return own;
  }

  // A configuration file has a limit on its size, so a long list is cut.
  void AddTables() {
    constexpr std::int64_t kMostListed = 200;
    const auto own_targets = OwnTargets();
    Comment(2, "A table's own settings, such as its key, event-time or partition, go here.");
    text_ += "    tables:\n";
    std::int64_t listed = 0;
    for (const capture::SourceTable* table : taken_) {
      const std::string name = YamlText(NameInDraft(*table));
      if (const auto own = own_targets.find(table); own != own_targets.end()) {
        text_ += fmt::format("      {}: {{bronze: {{table: {}}}}}\n", name, Target(own->second));
      } else if (++listed <= kMostListed) {
        std::vector<std::string> key;
        for (const std::string& column : table->key) key.push_back(YamlText(column));
        const bool lacks_key = key.empty() && !draft_.needs_key;
        Comment(3,
                fmt::format("{}: {{key: [{}]}}{}", name, fmt::join(key, ", "),
                            lacks_key ? "  # Fill this in, unless its messages have a key with named columns." : ""));
      }
    }
    if (listed > kMostListed) Comment(3, fmt::format("and {} more", listed - kMostListed));
  }

  const PipelineDraft& draft_;
  std::vector<const capture::SourceTable*> taken_;  // These tables are not refused.
  bool names_schemas_ = false;
  std::string text_;
};

}  // namespace

std::string NameInDraft(const capture::SourceTable& table) { return table.topic.empty() ? table.name() : table.topic; }

std::string LiteralSetting(std::string_view text) {
  std::string literal;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("${")) literal += '$';
    literal += text[i];
  }
  return literal;
}

Report DescribeDraft(const PipelineDraft& draft) {
  Report report{.text = DraftPrinter(draft).Print()};
  report.json["name"] = draft.name;
  report.json["configuration"] = report.text;
  report.json["tables"] = Json::array();
  for (const DraftTable& table : draft.tables) {
    Json json;
    json["name"] = table.source.name();
    json["topic"] = NullIfEmpty(table.source.topic);
    json["key"] = table.source.key;
    json["refusal"] = table.refusal ? ErrorJson(*table.refusal) : Json();
    report.json["tables"].push_back(std::move(json));
  }
  return report;
}

}  // namespace lakehand::report

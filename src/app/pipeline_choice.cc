#include "app/pipeline_choice.h"

#include <algorithm>
#include <optional>

#include <fmt/ranges.h>

#include "base/text.h"
#include "catalog/name.h"

namespace lakehand::app {
namespace {

struct PipelinePattern {
  std::string pipeline;
  std::string tables;  // This is empty for the whole pipeline.
};

bool IsGlob(std::string_view pattern) { return pattern.find_first_of("*?") != std::string_view::npos; }

// Returns nullopt if `text` matches no pipeline. A pipeline's own name may have a slash too.
std::optional<PipelinePattern> SplitPipelinePattern(const std::string& text, const std::vector<std::string>& all) {
  const auto matches_any = [&](std::string_view glob) {
    return std::ranges::any_of(all, [&](const std::string& name) { return MatchesGlob(glob, name); });
  };
  if (matches_any(text)) return PipelinePattern{text, ""};
  for (std::size_t slash = text.size(); slash-- > 0;) {
    if (text[slash] == '/' && slash + 1 < text.size() && matches_any(std::string_view(text).substr(0, slash)))
      return PipelinePattern{text.substr(0, slash), text.substr(slash + 1)};
  }
  return std::nullopt;
}

Error NoSuchPipeline(const std::string& pattern, const std::vector<std::string>& all) {
  std::string hint = fmt::format("The pipelines are: {}.", fmt::join(all, ", "));
  if (const auto nearest = Nearest(pattern, all)) hint = fmt::format("Did you mean '{}'?", *nearest);
  if (all.empty()) hint = "Describe it under `pipelines:` in lakehand.yaml, or name another file with --config.";
  return Fail(ErrorKind::kUsage, "there is no pipeline '{}'", pattern).WithHint(hint);
}

std::optional<PipelineChoice> ChoosePipeline(const std::string& name, const std::vector<PipelinePattern>& included,
                                             const std::vector<PipelinePattern>& excluded, bool allow_empty) {
  PipelineChoice choice;
  choice.name = name;
  choice.tables.included.clear();
  for (const auto& [pipeline, tables] : included) {
    if (!MatchesGlob(pipeline, name)) continue;
    if (tables.empty()) {
      choice.is_whole = true;
      choice.tables.included.emplace_back("*");
      continue;
    }
    choice.tables.included.push_back(tables);
    if (pipeline == name && (!allow_empty || !IsGlob(tables))) choice.required.push_back(tables);
  }
  for (const auto& [pipeline, tables] : excluded) {
    if (!MatchesGlob(pipeline, name)) continue;
    if (tables.empty()) return std::nullopt;
    choice.tables.excluded.push_back(tables);
  }
  if (choice.tables.included.empty()) return std::nullopt;
  return choice;
}

}  // namespace

Result<std::vector<PipelineChoice>> ChoosePipelines(const config::Setting& config,
                                                    const std::vector<std::string>& patterns,
                                                    const std::vector<std::string>& excluded, bool allow_empty) {
  const std::vector<std::string> all = LH_TRY(config["pipelines"].Keys());
  std::vector<PipelinePattern> wanted;
  for (const std::string& text : patterns) {
    if (const auto pattern = SplitPipelinePattern(text, all)) {
      wanted.push_back(*pattern);
    } else if (!allow_empty || !IsGlob(text)) {
      return NoSuchPipeline(text, all);
    }
  }
  std::vector<PipelinePattern> unwanted;
  for (const std::string& text : excluded) {
    if (const auto pattern = SplitPipelinePattern(text, all)) unwanted.push_back(*pattern);
  }
  std::vector<PipelineChoice> chosen;
  for (const std::string& name : all) {
    if (auto choice = ChoosePipeline(name, wanted, unwanted, allow_empty)) chosen.push_back(*std::move(choice));
  }
  if (chosen.empty() && !allow_empty) return Fail(ErrorKind::kUsage, "--exclude leaves no pipeline");
  return chosen;
}

Error NoSuchPipelineTable(std::string_view table, const std::vector<std::string>& tables) {
  std::string hint = "It has no tables yet.";
  if (!tables.empty()) hint = fmt::format("Its tables are: {}.", catalog::ListSome(tables));
  if (const auto nearest = Nearest(table, tables)) hint = fmt::format("Did you mean '{}'?", *nearest);
  return Fail(ErrorKind::kUsage, "the pipeline has no table '{}'", table).WithHint(hint);
}

}  // namespace lakehand::app

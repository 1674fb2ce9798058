#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace lakehand::cli {

// A place in a YAML configuration file, whether or not anything is written there. Errors are kUsage and name the
// file, the line and the setting. `${VAR}` is expanded when a value is read, so an unset variable harms only the
// commands that need it.
class Setting {
 public:
  static Result<Setting> Parse(std::string_view yaml, std::string file);
  Setting() = default;  // absent

  [[nodiscard]] bool present() const;
  [[nodiscard]] Setting operator[](std::string_view key) const;
  [[nodiscard]] Error Invalid(std::string_view problem) const;

  // The keys of a map, in file order; none if absent.
  Result<std::vector<std::string>> Keys() const;
  // Fails on any other key, naming the nearest of these.
  Status AllowOnly(const std::vector<std::string>& keys) const;
  // The items of a list; a lone value counts as a list of one.
  Result<std::vector<Setting>> Items() const;

  // Each of these fails if the setting is absent and has no fallback.
  Result<std::string> Text(std::optional<std::string> fallback = std::nullopt) const;
  Result<std::string> OneOf(const std::vector<std::string>& choices) const;  // ignores case; the fallback is the first
  Result<bool> Boolean(std::optional<bool> fallback = std::nullopt) const;
  Result<std::int64_t> Integer(std::optional<std::int64_t> fallback = std::nullopt) const;
  Result<std::int64_t> SizeBytes(std::optional<std::int64_t> fallback = std::nullopt) const;
  Result<Duration> Span(std::optional<Duration> fallback = std::nullopt) const;
  Result<std::string> Location() const;  // a URI, or a path made absolute against the file's folder
  Result<std::vector<std::string>> Texts() const;
  // A map as properties: nested keys are joined with dots.
  Result<std::map<std::string, std::string>> Properties() const;

  // This map laid over `defaults`, at every depth, with `{name}` in values standing for `name`.
  [[nodiscard]] Setting Over(const Setting& defaults, std::string_view name) const;

 private:
  struct Node;
  explicit Setting(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace lakehand::cli

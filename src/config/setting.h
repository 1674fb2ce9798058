#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace lakehand::config {

// A Setting is a place in a YAML configuration file, whether or not anything is written there. Its methods fail with
// kUsage, and their errors name the file, the line and the setting. `${VAR}` is expanded when a value is read, so an
// unset variable harms only the commands that need it.
class Setting {
 public:
  // Parses `yaml` and returns its root. `file` is the path that errors name and that Location resolves against.
  static Result<Setting> Parse(std::string_view yaml, std::string file);
  // Makes an absent setting.
  Setting() = default;

  [[nodiscard]] bool present() const;
  // Returns the member `key` of this map. The result is absent if there is no such member.
  [[nodiscard]] Setting operator[](std::string_view key) const;
  // Returns a kUsage error that reports `problem` at this setting.
  [[nodiscard]] Error Invalid(std::string_view problem) const;

  // Returns the keys of this map in file order, or none if the setting is absent.
  Result<std::vector<std::string>> Keys() const;
  // Fails if this map has a key that is not among `keys`. The error suggests the nearest of `keys`.
  Status AllowOnly(const std::vector<std::string>& keys) const;
  // Returns the items of this list, or none if the setting is absent. A lone value counts as a list of one.
  Result<std::vector<Setting>> Items() const;

  // Text, Boolean, Integer, SizeBytes and AsDuration return the value as their type. If the setting is absent they
  // return `fallback`, and fail if there is none.
  Result<std::string> Text(std::optional<std::string> fallback = std::nullopt) const;
  // Returns the choice that the value equals, ignoring case, or the first choice if the setting is absent.
  Result<std::string> OneOf(const std::vector<std::string>& choices) const;
  Result<bool> Boolean(std::optional<bool> fallback = std::nullopt) const;
  Result<std::int64_t> Integer(std::optional<std::int64_t> fallback = std::nullopt) const;
  Result<std::int64_t> SizeBytes(std::optional<std::int64_t> fallback = std::nullopt) const;
  Result<Duration> AsDuration(std::optional<Duration> fallback = std::nullopt) const;
  // Returns the value as a URI, or as a path made absolute against the file's folder. Fails if the setting is absent.
  Result<std::string> Location() const;
  // Returns the text of each of the items that Items returns.
  Result<std::vector<std::string>> Texts() const;
  // Returns this map as flat properties, in which nested keys are joined with dots. Returns none if it is absent.
  Result<std::map<std::string, std::string>> Properties() const;

  // Returns this map laid over `defaults`, at every depth. In the result's values, `{name}` stands for `name`.
  [[nodiscard]] Setting Over(const Setting& defaults, std::string_view name) const;
  // Returns this setting, in whose values `placeholder`, such as "{table}", stands for `text`.
  [[nodiscard]] Setting With(std::string_view placeholder, std::string_view text) const;
  // Returns this map without its member `key`.
  [[nodiscard]] Setting Without(std::string_view key) const;

 private:
  struct Node;
  explicit Setting(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace lakehand::config

#include "config/setting.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/ranges.h>

#include "base/text.h"
#include "config/secret_settings.h"
#include "config/yaml.h"
#include "storage/path.h"

namespace lakehand::config {

using Kind = YamlValue::Kind;
using Placeholders = std::map<std::string, std::string>;

struct Setting::Node {
  std::string file;
  std::string path;  // The path has the form pipelines.orders.key[0].
  // The line is that of the value, or of the nearest enclosing value that is written.
  int line = 0;
  std::shared_ptr<const YamlValue> value;  // The value is null if nothing is written here.
  Placeholders placeholders;               // These say what `{name}` and the like stand for.

  [[nodiscard]] Setting Child(std::string child_path, const YamlValue* child) const {
    Node node = *this;
    node.path = std::move(child_path);
    node.value = child == nullptr ? nullptr : std::shared_ptr<const YamlValue>(value, child);
    if (child != nullptr) node.line = child->line;
    return Setting(std::make_shared<Node>(std::move(node)));
  }

  // Returns `parsed`, or fails if it is nullopt. The error quotes the value as it is written, not as it is expanded,
  // since a variable may hold a secret.
  template <typename T>
  Result<T> Expect(const Setting& self, std::optional<T> parsed, std::string_view what) const {
    if (parsed) return *std::move(parsed);
    return self.Invalid(fmt::format("'{}' is not {}", value->text, what));
  }
};

namespace {

template <typename T>
std::optional<T> ValueOf(const Result<T>& result) {
  return result ? std::optional(*result) : std::nullopt;
}

// Expands `${VAR}` and the placeholders in one pass, so that what they stand for is never expanded in turn. `$${`
// stands for `${`.
Result<std::string> Expand(const Setting& setting, std::string_view text, const Placeholders& placeholders) {
  const auto is_next = [&](const Placeholders::value_type& placeholder) { return text.starts_with(placeholder.first); };
  std::string expanded;
  while (!text.empty()) {
    std::size_t used = 1;
    if (text.starts_with("$${")) {
      expanded += "${";
      used = 3;
    } else if (text.starts_with("${")) {
      used = text.find('}') + 1;
      if (used == 0) return setting.Invalid("'${' has no closing '}'").WithHint("Write $${ for a literal ${.");
      const std::string variable(text.substr(2, used - 3));
      const char* value = std::getenv(variable.c_str());
      if (value == nullptr) return setting.Invalid(fmt::format("the environment variable {} is not set", variable));
      expanded += value;
    } else if (const auto next = std::ranges::find_if(placeholders, is_next); next != placeholders.end()) {
      expanded += next->second;
      used = next->first.size();
    } else {
      expanded += text.front();
    }
    text.remove_prefix(used);
  }
  return expanded;
}

// Returns `value` laid over `defaults`. An empty value takes a default map as it is, and unsets any other default.
YamlValue Overlay(YamlValue value, const YamlValue& defaults) {
  if (defaults.kind != Kind::kMap) return value;
  if (value.kind == Kind::kNothing) value.kind = Kind::kMap;
  if (value.kind != Kind::kMap) return value;
  for (const YamlValue& fallback : defaults.children) {
    const auto own = std::ranges::find(value.children, fallback.key, &YamlValue::key);
    if (own == value.children.end()) {
      value.children.push_back(fallback);
    } else {
      *own = Overlay(std::move(*own), fallback);
    }
  }
  return value;
}

}  // namespace

Result<Setting> Setting::Parse(std::string_view yaml, std::string file) {
  auto root = std::make_shared<const YamlValue>(LH_TRY(ParseYaml(yaml, file)));
  return Setting(std::make_shared<Node>(Node{.file = std::move(file), .line = root->line, .value = root}));
}

bool Setting::present() const { return node_ && node_->value && node_->value->kind != Kind::kNothing; }

Setting Setting::operator[](std::string_view key) const {
  const Node parent = node_ ? *node_ : Node();
  return parent.Child(parent.path.empty() ? std::string(key) : fmt::format("{}.{}", parent.path, key),
                      present() ? parent.value->Member(key) : nullptr);
}

Error Setting::Invalid(std::string_view problem) const {
  Error error{.kind = ErrorKind::kUsage, .message = std::string(problem)};
  if (node_ && !node_->path.empty()) error = error.In(node_->path);
  if (!node_ || node_->file.empty()) return error.WithHint("There is no lakehand.yaml here; --config names another.");
  return error.In(node_->line > 0 ? fmt::format("{}, line {}", node_->file, node_->line) : node_->file);
}

Result<std::vector<std::string>> Setting::Keys() const {
  std::vector<std::string> keys;
  if (!present()) return keys;
  if (node_->value->kind != Kind::kMap) return Invalid("expected settings of the form 'key: value'");
  for (const YamlValue& member : node_->value->children) keys.push_back(member.key);
  return keys;
}

Status Setting::AllowOnly(const std::vector<std::string>& keys) const {
  const std::vector<std::string> written = LH_TRY(Keys());
  for (const std::string& key : written) {
    if (std::ranges::contains(keys, key)) continue;
    const std::string known = fmt::format("The settings here are: {}.", fmt::join(keys, ", "));
    // YAML takes `{key:value}` for one key, and the value may be a secret.
    if (const std::size_t colon = key.find(':'); colon != std::string::npos) {
      const YamlValue* value = node_->value->Member(key);
      const Setting setting = node_->Child(node_->path, value);
      if (value != nullptr && value->kind != Kind::kNothing) {
        return setting.Invalid(fmt::format("unknown setting '{}:...'", key.substr(0, colon))).WithHint(known);
      }
      return setting.Invalid(fmt::format("'{}:' needs a space after it", key.substr(0, colon)));
    }
    const auto nearest = Nearest(key, keys);
    return (*this)[key]
        .Invalid(nearest ? fmt::format("unknown setting; did you mean '{}'?", *nearest) : "unknown setting")
        .WithHint(known);
  }
  return {};
}

Result<std::vector<Setting>> Setting::Items() const {
  std::vector<Setting> items;
  if (!present()) return items;
  if (node_->value->kind != Kind::kList) return std::vector{*this};
  for (const YamlValue& item : node_->value->children) {
    items.push_back(node_->Child(fmt::format("{}[{}]", node_->path, items.size()), &item));
  }
  return items;
}

Result<std::string> Setting::Text(std::optional<std::string> fallback) const {
  if (!present() && fallback) return *std::move(fallback);
  if (!present()) return Invalid("a value is required");
  if (node_->value->kind != Kind::kText) {
    return Invalid(fmt::format("expected one value, not a {}", node_->value->kind == Kind::kList ? "list" : "map"))
        .WithHint("Put quotes round a value that starts with { or [.");
  }
  std::string text = LH_TRY(Expand(*this, node_->value->text, node_->placeholders));
  RememberIfSecret(node_->path, text);
  return text;
}

Result<std::string> Setting::OneOf(const std::vector<std::string>& choices) const {
  const std::string text = LH_TRY(Text(choices.front()));
  for (const std::string& choice : choices) {
    if (EqualsIgnoringCase(text, choice)) return choice;
  }
  return Invalid(fmt::format("'{}' is not one of: {}", node_->value->text, fmt::join(choices, ", ")));
}

Result<bool> Setting::Boolean(std::optional<bool> fallback) const {
  if (!present() && fallback) return *fallback;
  const std::string text = LH_TRY(Text());
  return node_->Expect(*this, ParseBoolean(text), "true or false");
}

Result<std::int64_t> Setting::Integer(std::optional<std::int64_t> fallback) const {
  if (!present() && fallback) return *fallback;
  const std::string text = LH_TRY(Text());
  return node_->Expect(*this, ParseInt(text), "a whole number");
}

Result<std::int64_t> Setting::SizeBytes(std::optional<std::int64_t> fallback) const {
  if (!present() && fallback) return *fallback;
  const std::string text = LH_TRY(Text());
  return node_->Expect(*this, ValueOf(ParseSize(text)), "a size such as 256MB or 2GB");
}

Result<Duration> Setting::AsDuration(std::optional<Duration> fallback) const {
  if (!present() && fallback) return *fallback;
  const std::string text = LH_TRY(Text());
  return node_->Expect(*this, ValueOf(ParseDuration(text)), "a duration such as 30s, 15m, 24h or 3d");
}

Result<std::string> Setting::Location() const {
  const std::string text = LH_TRY(Text());
  if (text.empty()) return Invalid("the location is empty");
  if (text == "~" || text.starts_with("~/")) return Invalid("'~' is not expanded").WithHint("Write ${HOME} instead.");
  return ResolvePath(ParentOf(node_->file), text);
}

Result<std::vector<std::string>> Setting::Texts() const {
  const std::vector<Setting> items = LH_TRY(Items());
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Setting& item : items) texts.push_back(LH_TRY(item.Text()));
  return texts;
}

Result<std::map<std::string, std::string>> Setting::Properties() const {
  std::map<std::string, std::string> properties;
  const std::vector<std::string> keys = LH_TRY(Keys());
  for (const std::string& key : keys) {
    const Setting member = (*this)[key];
    if (!member.present()) continue;
    if (member.node_->value->kind == Kind::kMap) {
      const auto nested = LH_TRY(member.Properties());
      for (const auto& [inner_key, value] : nested) properties[fmt::format("{}.{}", key, inner_key)] = value;
    } else {
      properties[key] = LH_TRY(member.Text());
    }
  }
  return properties;
}

Setting Setting::Over(const Setting& defaults, std::string_view name) const {
  Node node = node_ ? *node_ : Node();
  node.placeholders["{name}"] = name;
  if (defaults.present()) {
    if (node.file.empty()) node.file = defaults.node_->file;
    node.value = std::make_shared<YamlValue>(Overlay(node.value ? *node.value : YamlValue(), *defaults.node_->value));
  }
  return Setting(std::make_shared<Node>(std::move(node)));
}

Setting Setting::With(std::string_view placeholder, std::string_view text) const {
  Node node = node_ ? *node_ : Node();
  node.placeholders[std::string(placeholder)] = text;
  return Setting(std::make_shared<Node>(std::move(node)));
}

Setting Setting::Without(std::string_view key) const {
  if (!present() || node_->value->Member(key) == nullptr) return *this;
  YamlValue rest = *node_->value;
  std::erase_if(rest.children, [&](const YamlValue& member) { return member.key == key; });
  Node node = *node_;
  node.value = std::make_shared<YamlValue>(std::move(rest));
  return Setting(std::make_shared<Node>(std::move(node)));
}

}  // namespace lakehand::config

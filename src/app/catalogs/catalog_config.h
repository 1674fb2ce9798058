#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "app/session.h"

namespace lakehand::cli {

// It needs no configuration.
inline constexpr std::string_view kLocalCatalog = "local";

// One catalog's settings, under PyIceberg's key names.
struct CatalogConfig {
  std::string name;
  std::map<std::string, std::string> properties;
  std::map<std::string, Setting> written;  // the properties that come from lakehand.yaml
  bool is_built_in = false;                // its uri is our own, and holds a plain path

  [[nodiscard]] std::string Get(const std::string& key) const;  // empty if not set
  // Reads `key` as true or false. It is `fallback` if not set, and any other value is kUsage.
  [[nodiscard]] Result<bool> Boolean(const std::string& key, bool fallback = false) const;
  // kUsage, naming the place where `key` is set.
  [[nodiscard]] Error Invalid(const std::string& key, std::string_view problem) const;
  // A path in the value of `key`: relative to lakehand.yaml if set there, else to the working folder.
  [[nodiscard]] std::string Resolve(const Session& session, const std::string& key, std::string_view path) const;
};

// From lakehand.yaml or, if the name is not there, .pyiceberg.yaml; PYICEBERG_CATALOG__* variables override either.
// `local` has defaults. An unknown name is kUsage.
Result<CatalogConfig> ReadCatalogConfig(Session& session, const std::string& name);

// Those of lakehand.yaml, .pyiceberg.yaml and the variables.
Result<std::set<std::string>> ConfiguredCatalogs(Session& session);

}  // namespace lakehand::cli

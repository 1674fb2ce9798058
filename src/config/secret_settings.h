#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/secrets.h"
#include "base/text.h"

namespace lakehand::config {

// These globs match the keys that take a secret, with or without the sections above them. Add a new one to
// tests/cli/test_secrets.py too.
inline constexpr auto kSecretKeys = std::to_array<std::string_view>(
    {"*secret", "*secret-access-key", "*token", "*credential", "*password", "*passphrase", "*external-id", "*webhook",
     "*hash-key", "header.*", "*key.pem", "*oauthbearer.config", "*jaas.config"});

inline bool IsSecretKey(std::string_view key) {
  return std::ranges::any_of(kSecretKeys, [&](std::string_view glob) { return MatchesGlob(glob, Lower(key)); });
}

// Keeps `value` out of all errors, if `key` takes a secret.
inline void RememberIfSecret(std::string_view key, std::string_view value) {
  if (!IsSecretKey(key)) return;
  RememberSecret(value);
  // The part after `client-id:` or `Bearer ` is also sent on its own.
  for (const char separator : {':', ' '}) RememberSecret(value.substr(value.find(separator) + 1));
}

}  // namespace lakehand::config

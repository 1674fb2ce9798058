#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/env.h"
#include "net/aws.h"
#include "storage/object_store.h"

namespace lakehand::s3 {

struct Settings {
  net::AwsSettings aws;
  bool anonymous = false;
  bool requester_pays = false;     // Each request accepts the charges of a Requester Pays bucket.
  std::optional<bool> path_style;  // By default, path-style addressing is used only with a custom endpoint.
  std::string proxy;
  std::string encryption;  // The encryption is AES256, aws:kms or aws:kms:dsse, or empty for the bucket's default.
  std::string kms_key_id;

  Duration connect_timeout = std::chrono::seconds(10);
  // `stall_timeout` limits the time in which no byte moves.
  Duration stall_timeout = std::chrono::seconds(60);

  // `part_bytes` is the size of one part of an upload. With little memory it is less, down to 8 MB.
  std::int64_t part_bytes = 16 << 20;
  // `copy_part_bytes` is the size of one part of a copy within S3.
  std::int64_t copy_part_bytes = 128 << 20;

  bool operator==(const Settings&) const = default;
};

// A SharedState holds what the S3 stores of a process have in common: connections, what is known of buckets, and memory
// for uploads. The `env` given to MakeSharedState must outlive it.
struct SharedState;
std::shared_ptr<SharedState> MakeSharedState(const Env& env);

// Returns a store that reaches S3 as one identity. Nothing is started or sent until the store is used. Requests are
// repeated with back-off, except that PutIf fails with kUnknown after a lost reply or a 5xx other than 503. If
// `provider` is given, it provides the credentials in place of the settings' keys, profile and role.
std::shared_ptr<ObjectStore> MakeStore(std::shared_ptr<SharedState> shared, Settings settings,
                                       net::AwsCredentialProvider provider = nullptr);

}  // namespace lakehand::s3

#pragma once

#include <map>
#include <memory>
#include <string>

#include "config/setting.h"
#include "net/aws.h"
#include "storage/s3/store.h"

namespace lakehand::cli {

class Session;

// The storage of one session. Thread-safe.
class Stores {
 public:
  // `storage` is that setting of lakehand.yaml.
  static Result<Stores> Make(const Env& env, const Setting& storage);

  // Storage for any path, as seen by a catalog with these properties: it picks a store by the path's scheme and prefix,
  // and refuses by name a scheme that has none. With a `source`, S3 is reached with the credentials that it gives.
  [[nodiscard]] std::shared_ptr<ObjectStore> Open(const std::map<std::string, std::string>& properties,
                                                  net::AwsCredentialSource source = nullptr) const;

  // The settings with which `store`, which came from Open, reaches `path`. Nothing if that is not on S3.
  [[nodiscard]] Result<std::optional<s3::Settings>> S3SettingsOf(ObjectStore& store, const std::string& path) const;
  // The folders under `storage:`.
  [[nodiscard]] const std::vector<std::string>& prefixes() const;

 private:
  class Shared;
  class Router;
  explicit Stores(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  std::shared_ptr<Shared> shared_;
};

// Like Session::OpenStore, but S3 is reached with the credentials that `source` gives, and gives again when they are
// about to expire. It makes no request, shares connections with the session's other stores, and may be called from any
// thread, so each table can have its own.
std::shared_ptr<ObjectStore> OpenVendedStore(Session& session, const std::map<std::string, std::string>& properties,
                                             net::AwsCredentialSource source);

}  // namespace lakehand::cli

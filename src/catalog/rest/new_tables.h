#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "catalog/rest/table_access.h"
#include "iceberg/update/metadata_edit.h"

namespace lakehand::rest {

// NewTables finds the place for a table that does not exist yet, and access to that place. It stages the table, which
// creates nothing, but tells where the server wants it and vends credentials. If the server does not stage tables, the
// place is chosen here, and the table is created empty just before its first commit. It is thread-safe.
class NewTables {
 public:
  NewTables(std::shared_ptr<Client> client, std::shared_ptr<TableAccess> access)
      : client_(std::move(client)), access_(std::move(access)) {}

  // DefaultLocation, PrepareLocation and CreateNamespace do the work of Catalog's methods of those names.
  Result<std::string> DefaultLocation(const catalog::TableName& table);
  Status PrepareLocation(const catalog::TableName& table, const std::string& location);
  Status CreateNamespace(const catalog::Namespace& ns);

  // Returns the commit to send for `change`, which creates `table`. If the server does not stage tables, this creates
  // the table without a snapshot, and fails as Catalog's writes do. An empty table stays if the commit then fails.
  Result<iceberg::TableChange> FirstCommit(const catalog::TableName& table, const iceberg::TableChange& change);

 private:
  Result<Call> StagingCall(const catalog::TableName& table);
  Result<Json> Stage(const Call& stage);
  void RememberStaged(const catalog::TableName& table, const Json& reply, Call stage, const std::string& location);
  Result<std::string> UnstagedLocation(const catalog::TableName& table);
  Result<std::optional<std::string>> LocationInWarehouse(const catalog::TableName& table);
  Status PostNamespace(const catalog::Namespace& ns);

  std::shared_ptr<Client> client_;
  std::shared_ptr<TableAccess> access_;
  std::atomic<bool> refuses_staging_ = false;
};

}  // namespace lakehand::rest

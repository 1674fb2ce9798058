#pragma once

#include <map>
#include <memory>
#include <string>

#include "app/session.h"
#include "catalog/catalog.h"

namespace lakehand::cli {

// The catalogs that one command uses, each opened once. Opening makes no request. For one thread.
class Catalogs {
 public:
  explicit Catalogs(Session& session) : session_(session) {}

  [[nodiscard]] Session& session() const { return session_; }
  Result<std::shared_ptr<Catalog>> Open(const std::string& name);

 private:
  Session& session_;
  std::map<std::string, std::shared_ptr<Catalog>> open_;
};

// Returns the table that `text` names as catalog:namespace.table. It opens the catalog, and makes no request.
Result<TableRef> ResolveTable(Catalogs& catalogs, std::string_view text);

}  // namespace lakehand::cli

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/env.h"
#include "catalog/catalog.h"

// Several entries can point at one table's files: its mirrors, and the entry that `migrate --keep-source` left behind.
// Only one of them, the owner, may be committed to. A commit to another would split the table's history in two.

namespace lakehand::catalog {

struct OwnerCheck {
  // With `assume_owner`, the user vouches for the entry, and only a mirror's mark is looked for.
  bool assume_owner = false;
  // `other_catalogs` returns the other configured catalogs. It is called only for a catalog that keeps no mirror marks,
  // and may be unset.
  std::function<std::vector<std::shared_ptr<Catalog>>()> other_catalogs;
};

// Fails if the entry is marked as a mirror. Makes no request.
Status CheckNotMirror(const TableRef& table, const Entry& entry);

// Loads a table in order to commit to it. Fails if its catalog is read-only, if it is a mirror, or if there are signs
// that another entry owns it: newer metadata in its folder or, where a mirror would have no mark, an entry of the same
// name at the same metadata file in another catalog. Writes nothing. Errors do not name the table.
Result<LoadedTable> LoadOwnedTable(const Env& env, const TableRef& table, const OwnerCheck& check);

}  // namespace lakehand::catalog

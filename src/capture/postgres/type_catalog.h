#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "base/json.h"
#include "capture/postgres/connection.h"
#include "capture/postgres/rows/types.h"

namespace lakehand::postgres {

// A TypeCatalog remembers what the database has said of some types.
class TypeCatalog {
 public:
  struct Entry {
    Oid oid = 0;
    Oid base = 0;                // This is set for a domain.
    std::int32_t modifier = -1;  // A domain gives this to its base type.
    Oid element = 0;             // This is set for an array.
    bool is_enum = false;
    std::string delimiter = ",";
  };

  // Reads these types, and those that they are made of. It makes no request if it knows them all.
  Status Read(Session& session, std::span<const Oid> types);
  // Resolves a type that has been read, as a TypeFinder does.
  [[nodiscard]] ValueType Resolve(Oid oid, std::int32_t modifier) const;

 private:
  std::map<Oid, Entry> entries_;
};
LH_JSON_STRUCT(TypeCatalog::Entry, oid, base, modifier, element, is_enum, delimiter)

}  // namespace lakehand::postgres

#include "capture/postgres/type_catalog.h"

#include <set>
#include <vector>

#include <fmt/ranges.h>

#include "capture/postgres/query.h"

namespace lakehand::postgres {
namespace {

// Types such as point and int2vector have elements too, but are not spelt as arrays.
constexpr std::string_view kTypeCatalogQuery = R"(
  with recursive used(oid) as (
    select unnest($1::oid[])
    union
    select case when t.typtype = 'd' then t.typbasetype else t.typelem end from used join pg_type t on t.oid = used.oid)
  select t.oid::int8 as oid, t.typbasetype::int8 as base, t.typtypmod as modifier, t.typtype = 'e' as is_enum,
    case when t.typoutput = 'pg_catalog.array_out'::regproc then t.typelem::int8 end as element,
    t.typdelim::text as delimiter
  from used join pg_type t on t.oid = used.oid)";

}  // namespace

Status TypeCatalog::Read(Session& session, std::span<const Oid> types) {
  std::set<Oid> unknown;
  for (const Oid type : types) {
    if (!entries_.contains(type)) unknown.insert(type);
  }
  if (unknown.empty()) return {};
  const std::string list = fmt::format("{{{}}}", fmt::join(unknown, ","));
  const std::vector<Entry> found = LH_TRY(QueryRows<Entry>(session, kTypeCatalogQuery, {list}));
  for (const Entry& entry : found) entries_[entry.oid] = entry;
  return {};
}

ValueType TypeCatalog::Resolve(Oid oid, std::int32_t modifier) const {
  ValueType type{.oid = oid, .modifier = modifier};
  // No type is made of itself, so this bound only guards against a broken catalog.
  for (std::size_t steps = 0; steps < entries_.size(); ++steps) {
    const auto found = entries_.find(type.oid);
    if (found == entries_.end()) break;
    const Entry& entry = found->second;
    if (entry.base != 0) {
      type.oid = entry.base;
      if (type.modifier < 0) type.modifier = entry.modifier;
    } else if (entry.element != 0 && !type.is_array) {
      type.oid = entry.element;
      type.is_array = true;
      if (!entry.delimiter.empty()) type.delimiter = entry.delimiter.front();
    } else {
      type.is_enum = entry.is_enum;
      break;
    }
  }
  return type;
}

}  // namespace lakehand::postgres

#include "capture/postgres/catalog.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include <fmt/ranges.h>

#include "capture/postgres/query.h"
#include "capture/postgres/type_catalog.h"

namespace lakehand::postgres {
namespace {

struct CatalogName {
  Oid oid = 0;
  std::string name;
};
LH_JSON_STRUCT(CatalogName, oid, name)

// The server's own tables have oids below 16384.
constexpr std::string_view kCatalogNamesQuery = R"(
  select c.oid::int8 as oid, n.nspname || '.' || c.relname as name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.oid >= 16384 and c.relkind in ('r', 'p') and not c.relispartition and c.relpersistence <> 't'
    and n.nspname <> 'information_schema')";

struct CatalogIndex {
  bool is_primary = false;
  bool is_identity = false;
  bool is_deferrable = false;
  std::vector<std::string> columns;
};
LH_JSON_STRUCT(CatalogIndex, is_primary, is_identity, is_deferrable, columns)

// A CatalogRelation is a table or one of its partitions.
struct CatalogRelation {
  Oid root = 0;
  Oid oid = 0;
  std::string schema;
  std::string name;
  std::string sql_schema;
  std::string sql_name;
  std::string kind;      // This is "r" if it is ordinary, "p" if it is partitioned and "f" if it is foreign.
  std::string identity;  // This is "d" for the primary key, "i" for an index, "f" for full and "n" for nothing.
  bool is_unlogged = false;
  Oid file = 0;
  int last_number = 0;
  std::int64_t link = 0;
  bool was_attached = false;
  std::int64_t pages = 0;
  std::int64_t page_bytes = 0;
  std::string role;
  bool is_owned = false;
  bool may_use_schema = true;
  bool may_select = true;
  bool has_row_security = false;
  std::vector<CatalogIndex> indexes;
  std::vector<std::string> filled;    // These columns give older rows their default.
  std::vector<Attribute> attributes;  // Only the root has these.
};
LH_JSON_STRUCT(CatalogRelation, root, oid, schema, name, sql_schema, sql_name, kind, identity, is_unlogged, file,
               last_number, link, was_attached, pages, page_bytes, role, is_owned, may_use_schema, may_select,
               has_row_security, indexes, filled, attributes)

// One statement sees one state of the catalog. Measuring a table would wait for its exclusive lock, so a locked one
// gets the planner's estimate. The row of the system column ctid tells which transaction created a table.
constexpr std::string_view kCatalogRelationsQuery = R"(
  with recursive tree(root, relid, link) as (
    select c.oid, c.oid, 0::int8 from pg_class c where c.oid = any($1::oid[])
    union all
    select tree.root, i.inhrelid, i.xmin::text::int8
    from tree join pg_inherits i on i.inhparent = tree.relid join pg_class c on c.oid = i.inhrelid
    where c.relispartition and (to_jsonb(i) ->> 'inhdetachpending') is distinct from 'true')
  select tree.root::int8 as root, c.oid::int8 as oid, n.nspname as schema, c.relname as name,
    quote_ident(n.nspname) as sql_schema, format('%I.%I', n.nspname, c.relname) as sql_name,
    c.relkind::text as kind, c.relreplident::text as identity, c.relpersistence = 'u' as is_unlogged,
    c.relfilenode::int8 as file, c.relnatts as last_number, tree.link,
    tree.link <> (select a.xmin::text::int8 from pg_attribute a where a.attrelid = c.oid and a.attnum = -1)
      as was_attached,
    case when c.relkind <> 'r' then 0
      when c.oid in (select l.relation from pg_locks l where l.mode = 'AccessExclusiveLock')
        then greatest(c.relpages, 1)
      else pg_relation_size(c.oid) / current_setting('block_size')::int8 end as pages,
    current_setting('block_size')::int8 as page_bytes,
    quote_ident(current_user) as role, pg_has_role(c.relowner, 'usage') as is_owned,
    has_schema_privilege(n.oid, 'usage') as may_use_schema, has_table_privilege(c.oid, 'select') as may_select,
    row_security_active(c.oid) as has_row_security,
    (select json_agg(json_build_object(
        'is_primary', i.indisprimary, 'is_identity', i.indisreplident, 'is_deferrable', not i.indimmediate,
        'columns', (select json_agg(a.attname order by k.place)
          from unnest(i.indkey::int2[]) with ordinality as k(attnum, place)
          join pg_attribute a on a.attrelid = c.oid and a.attnum = k.attnum where k.place <= i.indnkeyatts)))
      from pg_index i where i.indrelid = c.oid and i.indisvalid and (i.indisprimary or i.indisreplident)) as indexes,
    (select json_agg(a.attname) from pg_attribute a where a.attrelid = c.oid and a.atthasmissing) as filled,
    (select json_agg(json_build_object(
        'name', a.attname, 'number', a.attnum, 'version', a.xmin::text::int8, 'type', a.atttypid::int8,
        'modifier', a.atttypmod, 'is_generated', a.attgenerated <> '',
        'is_sent', a.attgenerated = ''
          or (a.attgenerated = 's' and current_setting('server_version_num')::int >= 180000)) order by a.attnum)
      from pg_attribute a where c.oid = tree.root and a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped)
      as attributes
  from tree join pg_class c on c.oid = tree.relid join pg_namespace n on n.oid = c.relnamespace
  order by c.oid <> tree.root, c.oid)";

const CatalogIndex* FindCatalogIndex(const CatalogRelation& relation, bool CatalogIndex::* flag) {
  const auto found = std::ranges::find(relation.indexes, true, flag);
  return found == relation.indexes.end() ? nullptr : &*found;
}

// The server takes no deferrable key as an identity.
const CatalogIndex* IdentityIndexOf(const CatalogRelation& relation) {
  if (relation.identity == "i") return FindCatalogIndex(relation, &CatalogIndex::is_identity);
  const CatalogIndex* primary = FindCatalogIndex(relation, &CatalogIndex::is_primary);
  return relation.identity == "d" && primary && !primary->is_deferrable ? primary : nullptr;
}

bool IsInIdentityOf(const CatalogRelation& relation, const std::string& column) {
  const CatalogIndex* index = IdentityIndexOf(relation);
  return relation.identity == "f" || (index != nullptr && std::ranges::contains(index->columns, column));
}

// Returns the index whose columns are the table's own key, or null.
const CatalogIndex* KeyIndexOf(const CatalogRelation& relation) {
  const CatalogIndex* primary = FindCatalogIndex(relation, &CatalogIndex::is_primary);
  const CatalogIndex* identity = IdentityIndexOf(relation);
  return primary && !(primary->is_deferrable && identity) ? primary : identity;
}

Status CheckRelationIsLogged(const CatalogRelation& relation, std::string_view subject) {
  if (relation.kind == "f") {
    return Fail(ErrorKind::kUnsupported, "{} is a foreign table, whose changes are not in the log", subject)
        .WithHint("Detach the partition, or list its table under `source.exclude-tables`.");
  }
  if (relation.is_unlogged) {
    return Fail(ErrorKind::kUnsupported, "{} is unlogged", subject)
        .WithHint(AskAdministrator("To log its changes", fmt::format("ALTER TABLE {} SET LOGGED;", relation.sql_name)));
  }
  return {};
}

Status CheckRelationIdentity(const CatalogRelation& relation, std::string_view subject) {
  if (const CatalogIndex* key = KeyIndexOf(relation); key && key->is_deferrable) {
    return Fail(ErrorKind::kUnsupported, "{} has a deferrable primary key, which two rows may share for a time",
                subject)
        .WithHint("Make the key NOT DEFERRABLE, or name another unique index with REPLICA IDENTITY USING INDEX.");
  }
  if (relation.identity != "f" && !IdentityIndexOf(relation)) {
    const bool has_key = KeyIndexOf(relation) != nullptr;
    return Fail(ErrorKind::kUnsupported, "{} has no replica identity, so publishing it would make its updates fail",
                subject)
        .WithHint(AskAdministrator(
            has_key ? "To use its primary key" : "Give it a primary key. Or set its `key` under `tables`, and for that",
            fmt::format("ALTER TABLE {} REPLICA IDENTITY {};", relation.sql_name, has_key ? "DEFAULT" : "FULL")));
  }
  return {};
}

// From version 18 on, the server refuses updates of a published table whose identity has a column that it cannot send.
Status CheckIdentityIsSent(const CatalogRelation& relation, const CatalogRelation& root, std::string_view subject) {
  for (const Attribute& attribute : root.attributes) {
    if (attribute.is_sent || !IsInIdentityOf(relation, attribute.name)) continue;
    return Fail(ErrorKind::kUnsupported,
                "{} has the virtual column '{}' in its replica identity, so publishing it would make its updates fail",
                subject, attribute.name)
        .WithHint(AskAdministrator("Give it a primary key if it has none. To use that key",
                                   fmt::format("ALTER TABLE {} REPLICA IDENTITY DEFAULT;", relation.sql_name)));
  }
  return {};
}

Status CheckRightsToRead(const CatalogRelation& root) {
  std::vector<std::string> grants;
  if (!root.may_use_schema)
    grants.push_back(fmt::format("GRANT USAGE ON SCHEMA {} TO {};", root.sql_schema, root.role));
  if (!root.may_select) grants.push_back(fmt::format("GRANT SELECT ON {} TO {};", root.sql_name, root.role));
  if (root.has_row_security) grants.push_back(fmt::format("ALTER ROLE {} BYPASSRLS;", root.role));
  if (grants.empty()) return {};
  return Fail(ErrorKind::kDenied, "the role {} may not read all of the table's rows", root.role)
      .WithHint(AskAdministrator("To let it", fmt::to_string(fmt::join(grants, "\n"))));
}

// The first of `relations` is the root. The log has each partition's identity, and describes it by the root's.
Status CheckPublishable(std::span<const CatalogRelation> relations, int server_version) {
  const CatalogRelation& root = relations.front();
  for (const CatalogRelation& relation : relations) {
    const bool is_root = &relation == &root;
    if (!is_root && relation.kind == "p") continue;
    const std::string subject = is_root ? "the table" : "the partition " + relation.sql_name;
    LH_TRY(CheckRelationIsLogged(relation, subject));
    LH_TRY(CheckRelationIdentity(relation, subject));
    if (server_version >= 180000) LH_TRY(CheckIdentityIsSent(relation, root, subject));
  }
  return CheckRightsToRead(root);
}

Table TableOfRelations(std::span<const CatalogRelation> relations, const TypeCatalog& types, int server_version) {
  const CatalogRelation& root = relations.front();
  Table table{.oid = root.oid,
              .source = {.schema = root.schema, .table = root.name},
              .is_partitioned = root.kind == "p",
              .sql_name = root.sql_name,
              .is_owned = root.is_owned,
              .file = root.file,
              .attributes = root.attributes,
              .last_number = root.last_number};
  if (const CatalogIndex* key = KeyIndexOf(root)) table.source.key = key->columns;
  if (Status fit = CheckPublishable(relations, server_version); !fit) table.refusal = std::move(fit).error();

  for (Attribute& attribute : table.attributes) {
    bool is_identity = true;
    for (const CatalogRelation& relation : relations) {
      if (std::ranges::contains(relation.filled, attribute.name)) attribute.fills_old_rows = true;
      if (&relation != &root && relation.kind == "p") continue;
      is_identity = is_identity && IsInIdentityOf(relation, attribute.name);
    }
    if (attribute.is_sent)
      table.columns.push_back({attribute.name, types.Resolve(attribute.type, attribute.modifier), is_identity});
  }
  for (const CatalogRelation& relation : relations) {
    table.pages = std::max(table.pages, relation.pages);
    table.size_bytes += relation.pages * relation.page_bytes;
    if (&relation == &root) continue;
    const bool brings_rows = relation.was_attached && (relation.pages > 0 || relation.kind == "p");
    table.partitions.push_back({relation.oid, relation.file, relation.link, brings_rows});
  }
  return table;
}

}  // namespace

Result<std::vector<Table>> ReadTables(Session& session, const capture::Selection& selection) {
  const std::vector<CatalogName> names = LH_TRY(QueryRows<CatalogName>(session, kCatalogNamesQuery));
  std::vector<Oid> selected;
  for (const CatalogName& name : names) {
    if (selection.Has(name.name)) selected.push_back(name.oid);
  }
  const std::string list = fmt::format("{{{}}}", fmt::join(selected, ","));
  std::vector<CatalogRelation> relations = LH_TRY(QueryRows<CatalogRelation>(session, kCatalogRelationsQuery, {list}));

  std::vector<Oid> used_types;
  std::map<Oid, std::vector<CatalogRelation>> trees;
  for (CatalogRelation& relation : relations) {
    for (const Attribute& attribute : relation.attributes) used_types.push_back(attribute.type);
    std::vector<CatalogRelation>& tree = trees[relation.root];
    tree.push_back(std::move(relation));
  }
  TypeCatalog types;
  LH_TRY(types.Read(session, used_types));

  std::vector<Table> tables;
  for (const auto& [root, tree] : trees) {
    Table table = TableOfRelations(tree, types, session.server_version());
    // It may have been renamed between the two queries.
    if (selection.Has(table.source.name())) tables.push_back(std::move(table));
  }
  std::ranges::sort(tables, {}, [](const Table& table) { return table.source.name(); });
  return tables;
}

std::string AskAdministrator(std::string_view purpose, std::string_view statements) {
  return fmt::format("{}, have an administrator run:\n{}", purpose, statements);
}

}  // namespace lakehand::postgres

#include "capture/postgres/publication.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "capture/postgres/query.h"

namespace lakehand::postgres {
namespace {

// The view pg_publication_tables would wait for locks. A table that a publication of all tables lists is an exception.
constexpr std::string_view kPublicationQuery = R"(
  select p.oid::int8 as oid, quote_ident(p.pubname) as sql_name, pg_has_role(p.pubowner, 'usage') as is_owned,
    p.puballtables as has_all_tables, p.pubviaroot as sends_by_root,
    p.pubinsert and p.pubupdate and p.pubdelete and p.pubtruncate as has_all_operations,
    (to_jsonb(p) ->> 'pubgencols') = 's' as sends_generated,
    (select json_agg(n.nspname) from pg_publication_namespace s join pg_namespace n on n.oid = s.pnnspid
      where s.pnpubid = p.oid) as schemas,
    (select json_agg(json_build_object(
        'oid', r.prrelid::int8, 'membership', r.oid::int8, 'sql_name', r.prrelid::regclass::text,
        'is_filtered', r.prqual is not null or r.prattrs is not null or p.puballtables) order by r.prrelid)
      from pg_publication_rel r where r.prpubid = p.oid) as tables
  from pg_publication p where p.pubname = $1::name)";

constexpr std::string_view kPublishOperations = "publish = 'insert, update, delete, truncate'";
constexpr std::string_view kPublishByRoot = "publish_via_partition_root = true";
constexpr std::string_view kPublishGenerated = "publish_generated_columns = stored";

std::string NeededPublicationOptions(int server_version) {
  const std::string options = fmt::format("{}, {}", kPublishOperations, kPublishByRoot);
  return server_version < 180000 ? options : fmt::format("{}, {}", options, kPublishGenerated);
}

Error LacksPublicationOption(const Publication& publication, std::string_view lack, std::string_view option) {
  return Fail(ErrorKind::kUnsupported, "the publication {} does not send {}", publication.sql_name, lack)
      .WithHint(AskAdministrator("If its other readers can take that",
                                 fmt::format("ALTER PUBLICATION {} SET ({});", publication.sql_name, option)));
}

}  // namespace

const PublishedTable* Publication::Find(Oid table) const {
  const auto found = std::ranges::lower_bound(tables, table, {}, &PublishedTable::oid);
  return found != tables.end() && found->oid == table ? &*found : nullptr;
}

bool Publication::Has(const Table& table) const {
  return has_all_tables || std::ranges::contains(schemas, table.source.schema) || Find(table.oid) != nullptr;
}

Oid Publication::MembershipOf(const Table& table) const {
  const PublishedTable* listed = Find(table.oid);
  return listed ? listed->membership : 0;
}

Result<Publication> ReadPublication(Session& session, const std::string& name) {
  return QueryRow<Publication>(session, kPublicationQuery, {name});
}

Status CheckPublished(const Publication& publication, const Table& table) {
  LH_TRY(CheckPublicationOptions(publication, table));
  if (!publication.Has(table)) {
    return Fail(ErrorKind::kUnsupported, "the table is not in the publication {}", publication.sql_name)
        .WithHint(AskAdministrator("To add it", AlterPublicationSql(publication, "ADD", table.sql_name)));
  }
  if (const PublishedTable* listed = publication.Find(table.oid); listed && listed->is_filtered) {
    return Fail(ErrorKind::kUnsupported, "the publication {} leaves out rows or columns of the table",
                publication.sql_name)
        .WithHint("Publish the table without a filter or a column list. `source.exclude-columns` leaves out columns.");
  }
  return {};
}

Status CheckPublicationOptions(const Publication& publication, const Table& table) {
  if (!publication.has_all_operations)
    return LacksPublicationOption(publication, "every kind of change", kPublishOperations);
  if (table.is_partitioned && !publication.sends_by_root)
    return LacksPublicationOption(publication, "a partition's changes under its table's name", kPublishByRoot);
  const auto is_stored = [](const Attribute& attribute) { return attribute.is_generated && attribute.is_sent; };
  if (!publication.sends_generated && std::ranges::any_of(table.attributes, is_stored))
    return LacksPublicationOption(publication, "generated columns", kPublishGenerated);
  return {};
}

std::string CreatePublicationSql(const std::string& name, std::span<const std::string> sql_tables, int server_version) {
  const std::string tables =
      sql_tables.empty() ? "" : fmt::format(" FOR TABLE ONLY {}", fmt::join(sql_tables, ", ONLY "));
  return fmt::format("CREATE PUBLICATION {}{} WITH ({});", QuotedName(name), tables,
                     NeededPublicationOptions(server_version));
}

std::string AlterPublicationSql(const Publication& publication, std::string_view verb, const std::string& sql_table) {
  return fmt::format("ALTER PUBLICATION {} {} TABLE ONLY {};", publication.sql_name, verb, sql_table);
}

}  // namespace lakehand::postgres

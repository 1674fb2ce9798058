#pragma once

#include <span>
#include <string>
#include <vector>

#include "capture/postgres/catalog.h"

namespace lakehand::postgres {

struct PublishedTable {
  Oid oid = 0;
  Oid membership = 0;  // This is the oid of the table's entry in the publication.
  std::string sql_name;
  bool is_filtered = false;
};
LH_JSON_STRUCT(PublishedTable, oid, membership, sql_name, is_filtered)

struct Publication {
  Oid oid = 0;  // The oid is 0 if there is no such publication.
  std::string sql_name;
  bool is_owned = false;
  bool has_all_tables = false;
  bool has_all_operations = false;
  bool sends_by_root = false;
  bool sends_generated = false;
  std::vector<std::string> schemas;    // Every table of these schemas is published.
  std::vector<PublishedTable> tables;  // These are the ones that it lists, sorted by oid.

  // Returns null if the table is not listed.
  [[nodiscard]] const PublishedTable* Find(Oid table) const;
  [[nodiscard]] bool Has(const Table& table) const;
  // Returns 0 if the table is not listed.
  [[nodiscard]] Oid MembershipOf(const Table& table) const;
};
LH_JSON_STRUCT(Publication, oid, sql_name, is_owned, has_all_tables, has_all_operations, sends_by_root, sends_generated,
               schemas, tables)

// It waits for no table's lock.
Result<Publication> ReadPublication(Session& session, const std::string& name);

// Fails unless the publication sends every change of the table, whole and under the table's own name.
Status CheckPublished(const Publication& publication, const Table& table);
// Fails unless it would do so, if it listed the table.
Status CheckPublicationOptions(const Publication& publication, const Table& table);

std::string CreatePublicationSql(const std::string& name, std::span<const std::string> sql_tables, int server_version);
// `verb` is ADD or DROP. The tables that inherit from the table are not affected.
std::string AlterPublicationSql(const Publication& publication, std::string_view verb, const std::string& sql_table);

}  // namespace lakehand::postgres

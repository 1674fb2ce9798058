#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/json.h"
#include "capture/postgres/connection.h"

namespace lakehand::postgres {

// Runs a query, and gives each column to the member of that name. `Row` is an LH_JSON_STRUCT, and a null leaves a
// member's default. The server spells an oid as a JSON string, so the query must cast it to int8.
template <typename Row>
Result<std::vector<Row>> QueryRows(Session& session, std::string_view query, const net::PostgresRow& parameters = {}) {
  const net::PostgresReply reply =
      LH_TRY(session.Run(fmt::format("select json_strip_nulls(row_to_json(q)) from ({}) q", query), parameters));
  std::vector<Row> rows;
  for (const net::PostgresRow& row : reply.rows) {
    if (row.size() != 1 || !row[0]) return Fail(ErrorKind::kCorrupt, "the database gave a row of another form");
    const Json json = LH_TRY(ParseJson(*row[0]));
    rows.push_back(LH_TRY(FromJson<Row>(json)));
  }
  return rows;
}

// Returns the first row, or a Row with its defaults if there is none.
template <typename Row>
Result<Row> QueryRow(Session& session, std::string_view query, const net::PostgresRow& parameters = {}) {
  std::vector<Row> rows = LH_TRY(QueryRows<Row>(session, query, parameters));
  if (rows.empty()) return Row();
  return std::move(rows.front());
}

}  // namespace lakehand::postgres

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "capture/database.h"
#include "capture/postgres/catalog.h"
#include "capture/postgres/snapshot.h"
#include "capture/recorder.h"

namespace lakehand::postgres {

struct TableLoad {
  Table table;  // This is the table as the snapshot sees it.
  capture::RulesPtr rules;
};

// A LoadEnded is told that every row of one table has been added, or why that failed. Its calls never overlap, but
// other tables' rows are being added meanwhile.
using LoadEnded = std::function<Status(std::size_t index, const Status& outcome)>;

// Copies the tables into `recorder`, the smallest first, with a session for each thread (eight at most) and large
// tables in parts. An empty table adds its columns. The server's refusal of one table ends only that table. A lost
// connection, a cancellation and a failure of `recorder` or `ended` fail the call.
Status LoadTables(const Env& env, const Snapshot& snapshot, std::span<const TableLoad> tables,
                  capture::Recorder& recorder, const LoadEnded& ended);

// Makes no request. `env` must outlive the result.
std::unique_ptr<capture::Database> OpenDatabase(const Env& env, net::PostgresOptions options);

}  // namespace lakehand::postgres

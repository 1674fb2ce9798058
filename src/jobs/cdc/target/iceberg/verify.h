#pragma once

#include <string>

#include "jobs/cdc/target/iceberg/opened_table.h"

namespace lakehand::cdc {

// Adds a finding for the table's state fault, if it has one.
void VerifyIcebergState(const OpenedTable& table, VerifyResult& result);
// Adds a finding if `cause` says that one of the table's files is missing or damaged, and otherwise fails. The table
// must exist.
Status AddFindingOrFail(const OpenedTable& table, const Error& cause, VerifyResult& result);
// Checks that `stored`, which are files of the table, match their manifests, and that they hold no key twice. Adds them
// and their live rows to `result`. Messages call them `name`. `columns` are those that they are read in.
Status VerifyIcebergFiles(const OpenedTable& table, const std::string& name, const LiveFiles& stored,
                          const SchemaPtr& columns, VerifyResult& result);

}  // namespace lakehand::cdc

#pragma once

#include <string>
#include <vector>

#include "faults/scenario.h"
#include "jobs/copy/copy.h"

// Iceberg tables of one row, and the commands that work on them. A name is catalog:namespace.table. Each command fails
// if any of its tables does.
namespace lakehand::faults {

// As an engine would: makes `value` the table's row, unless it is that already, and creates the table if need be.
Status Write(Process& process, const std::string& name, const std::string& value);

// `place` is a name or a folder. Its row, once every file of every snapshot has been verified; empty if it is absent.
Result<std::string> ReadIceberg(Process& process, const std::string& place);
Watch WatchIceberg(const std::string& place, std::vector<std::string> states);

// `assume_owner` is for races, in which a writer may pause for any time between its metadata file and its commit.
Command RollingBack(const std::string& name, const std::string& to, bool assume_owner = false);
enum class TagMode : std::uint8_t { kCreate, kMove, kDelete };
Command Tagging(const std::string& name, const std::string& tag, TagMode mode = TagMode::kCreate,
                bool assume_owner = false);
// Each ref with the sequence number of its snapshot, and then the number of snapshots: "good=1 main=2 of 2".
Watch WatchRefs(const std::string& name, std::vector<std::string> states);

// Of shop:sales.*, into shop:ops.
Status TakeInventory(Process& process);
// Each snapshot is its table's name, and a star if it is current: "a a* b*".
Watch WatchInventory(std::vector<std::string> states);
// Each table is its name, the number of its metadata file and its status: "a1=ok".
Watch WatchInventoryState(std::vector<std::string> states);

// These three go between shop:sales.* and other:sales.
Status Sync(Process& process);
Status Migrate(Process& process);
Status UndoMigration(Process& process);

// From shop:sales.a, to a name or a folder.
Command Copying(const std::string& place, const copy::CopyOptions& options = {});

}  // namespace lakehand::faults

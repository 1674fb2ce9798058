#pragma once

#include "cli/command.h"

// Each function returns the definition of one command, or of one group, and is in a file of its own. commands.cc lists
// them.

namespace lakehand::cli {

Command LsCommand();
Command ShowCommand();
Command HistoryCommand();
Command DiffCommand();
Command RollbackCommand();
Command TagCommand();
Command RegisterCommand();
Command UnregisterCommand();
Command InventoryCommand();
Command SyncCommand();
Command MigrateCommand();
Command CatCommand();
Command CdcInitCommand();
std::vector<Command> CdcCommands();
Command CopyCommand();
Command DemoCommand();
Command VerifyCommand();
Command HealthCommand();
Command MaintainCommand();
Command DoctorCommand();
Command SnowflakeSetupCommand();

}  // namespace lakehand::cli

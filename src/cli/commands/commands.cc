#include "cli/commands/commands.h"

#include "cli/completions.h"

namespace lakehand::cli {

std::vector<Command> AllCommands() {
  std::vector<Command> commands;
  commands.push_back(DemoCommand());
  commands.push_back(LsCommand());
  commands.push_back(ShowCommand());
  commands.push_back(CatCommand());
  commands.push_back(HistoryCommand());
  commands.push_back(DiffCommand());
  commands.push_back(RollbackCommand());
  commands.push_back(TagCommand());
  commands.push_back(RegisterCommand());
  commands.push_back(UnregisterCommand());
  commands.push_back(InventoryCommand());
  commands.push_back(SyncCommand());
  commands.push_back(SnowflakeSetupCommand());
  commands.push_back(MigrateCommand());
  commands.push_back(CopyCommand());
  commands.push_back(VerifyCommand());
  commands.push_back(HealthCommand());
  commands.push_back(MaintainCommand());
  commands.push_back(CdcInitCommand());
  for (Command& command : CdcCommands()) commands.push_back(std::move(command));
  commands.push_back(DoctorCommand());
  commands.push_back(CompletionsCommand());
  return commands;
}

}  // namespace lakehand::cli

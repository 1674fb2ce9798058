#include "jobs/cdc/rounds/index_keys.h"

#include <arrow/api.h>

#include "jobs/cdc/rounds/index_file.h"

namespace lakehand::cdc {

Result<std::shared_ptr<IndexKeysRound>> IndexKeysRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  FileOpener open_file = LH_TRY(MakeFileOpener(context.env, context.source, plan.reading));
  return std::make_shared<IndexKeysRound>(context, std::move(plan), std::move(open_file));
}

Result<IndexKeysRound::Output> IndexKeysRound::Run(const Task& task) const {
  std::vector<IndexEntry> entries;
  entries.reserve(task.rows);
  const auto add = [&](const StoredKeys& stored) -> Status {
    const auto& keys = static_cast<const arrow::StringArray&>(*stored.keys);
    for (std::uint32_t row = 0; row < keys.length(); ++row)
      entries.push_back(IndexEntry::Of(keys.GetView(row), stored.batch.first_row + row));
    return context.env.cancellation.Check();
  };
  const auto file = LH_TRY(open_file(task.file));
  for (int i = 0; i < std::ssize(file->row_groups()); ++i) LH_TRY(file->ScanKeys(i, plan.key, nullptr, add));
  const std::int64_t count = std::ssize(entries);
  LH_TRY(WriteIndex(context.target, task.index_path, std::move(entries)));
  context.env.events.Advance(1);
  return count;
}

}  // namespace lakehand::cdc

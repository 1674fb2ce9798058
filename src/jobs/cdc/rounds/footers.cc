#include "jobs/cdc/rounds/footers.h"

#include <algorithm>

namespace lakehand::cdc {

Result<std::shared_ptr<FootersRound>> FootersRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  FileOpener open_file = LH_TRY(MakeFileOpener(context.env, context.source, plan.reading));
  return std::make_shared<FootersRound>(context, std::move(plan), std::move(open_file));
}

Result<FootersRound::Output> FootersRound::Run(const Task& task) const {
  const auto file = LH_TRY(open_file(task));
  FileKeys keys;
  for (int i = 0; i < std::ssize(file->row_groups()); ++i) {
    if (file->row_groups()[i].rows == 0) continue;
    const KeyBounds bounds = KeyBounds::Of(file->BoundsOf(i, plan.key_column));
    if (keys.rows == 0) keys.bounds = bounds;
    keys.bounds.least = std::min(keys.bounds.least, bounds.least);
    keys.bounds.greatest = std::max(keys.bounds.greatest, bounds.greatest);
    keys.rows += file->row_groups()[i].rows;
  }
  context.env.events.Advance(1);
  return keys;
}

Result<std::vector<FileKeys>> ReadFileKeys(const Env& env, jobs::WorkerPool& workers, const KeyFormat& key,
                                           const LiveFiles& stored, std::span<const std::uint32_t> chosen) {
  std::vector<StoredFile> files;
  for (const std::uint32_t index : chosen) files.push_back(stored.files[index].file);
  env.events.BeginStep("reading footers", std::ssize(files), Unit::kItems);
  const FootersPlan plan{key.fields.front(), stored.reading};
  return jobs::RunRound<FootersRound>(workers, plan, files);
}

}  // namespace lakehand::cdc

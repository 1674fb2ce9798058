#include "jobs/cdc/verify.h"

#include <map>
#include <set>

#include "base/parallel.h"
#include "jobs/cdc/target/hudi/rounds/stored_files.h"
#include "jobs/cdc/target/hudi/table.h"

namespace lakehand::cdc {
namespace {

class TableCheck {
 public:
  TableCheck(const Context& context, const hudi::TableReader& opened, Tier tier, VerifyResult& result)
      : context_(context), opened_(opened), table_(*opened.table()), tier_(tier), result_(result) {}

  Status Run() {
    const hudi::FileView view = LH_TRY(table_.ListFiles());
    const std::vector<hudi::BaseFile> live = view.Live();
    LH_TRY(ReadCommits());
    LH_TRY(CheckListing(view, live));
    LH_TRY(CheckStateFiles());
    const std::vector<hudi::BaseFile> sound = LH_TRY(CheckFiles(live));
    std::map<std::string, std::vector<hudi::BaseFile>> scopes;  // A key is unique within a scope.
    for (const hudi::BaseFile& file : sound) scopes[tier_ == Tier::kSilver ? file.partition : ""].push_back(file);
    for (const auto& [scope, files] : scopes) LH_TRY(CheckKeys(scope, files));
    return {};
  }

 private:
  void Report(std::string kind, std::string message) {
    AddFinding(result_, tier_, std::move(kind), std::move(message));
  }

  // Collects what the active timeline says of each file group that is still live.
  Status ReadCommits() {
    for (const hudi::Instant& instant : table_.timeline().commits()) {
      const hudi::CommitMetadata commit = LH_TRY(table_.ReadCommit(instant));
      for (const hudi::WriteStat& file : commit.files) recorded_[{file.partition, file.file_id}] = file;
      for (const auto& [partition, ids] : commit.replaced) {
        for (const std::string& id : ids) recorded_.erase({partition, id});
      }
    }
    return {};
  }

  Status CheckListing(const hudi::FileView& view, const std::vector<hudi::BaseFile>& live) {
    // Another run may have written and cleaned files between the reading of the timeline and the listing.
    const hudi::Table later = LH_TRY(hudi::Table::Open(context_.store, table_.location()));
    std::set<std::string> paths;
    std::set<std::string> unmarked;
    for (const hudi::BaseFile& file : live) {
      paths.insert(file.path());
      if (!view.partitions.contains(file.partition) && unmarked.insert(file.partition).second) {
        Report("no_partition_metadata", fmt::format("Spark skips {}, which has no {}", table_.Path(file.partition),
                                                    hudi::kPartitionMetadataFile));
      }
    }
    for (const auto& [group, file] : recorded_) {
      if (paths.contains(file.path)) continue;
      if (later.timeline().last_commit() != table_.timeline().last_commit()) {
        return Fail(ErrorKind::kConflict, "another run may have cleaned {} during the check", table_.Path(file.path))
            .WithHint("Run the command again.");
      }
      Report("missing", fmt::format("{} is committed, but missing", table_.Path(file.path)));
    }
    for (const hudi::BaseFile& file : view.uncommitted) {
      if (table_.timeline().Find(file.instant) != nullptr || file.instant == opened_.lease().instant) continue;
      if (later.timeline().Find(file.instant) != nullptr) continue;
      Report("stray", fmt::format("{} belongs to no commit", table_.Path(file.path())));
    }
    return {};
  }

  Status CheckStateFiles() {
    for (const std::string& name : opened_.state().files) {
      const std::string path = hudi::StatePath(table_.location(), name);
      if (!LH_TRY(Exists(context_.store, path))) Report("missing", fmt::format("{} is missing", path));
    }
    return {};
  }

  // Returns the files that can be opened.
  Result<std::vector<hudi::BaseFile>> CheckFiles(const std::vector<hudi::BaseFile>& live) {
    const Env& env = context_.env();
    std::vector<Result<std::int64_t>> rows(live.size());
    LH_TRY(ParallelFor(env, live.size(), 4 * env.limits.threads, [&](std::size_t i) -> Status {
      const auto reader = parquet::Reader::Open(context_.store, table_.Path(live[i].path()), live[i].size_bytes);
      if (!reader && !reader.Is(ErrorKind::kCorrupt)) return reader.error();
      rows[i] = reader ? Result<std::int64_t>((*reader)->rows()) : reader.error();
      return {};
    }));
    std::vector<hudi::BaseFile> sound;
    for (std::size_t i = 0; i < live.size(); ++i) {
      const hudi::BaseFile& file = live[i];
      ++result_.files;
      if (!rows[i]) {
        Report("damaged", rows[i].error().message);
        continue;
      }
      sound.push_back(file);
      result_.rows += *rows[i];
      const auto found = recorded_.find({file.partition, file.file_id});
      if (found == recorded_.end() || found->second.path != file.path()) continue;
      if (const hudi::WriteStat& stat = found->second; stat.size_bytes != file.size_bytes || stat.rows != *rows[i]) {
        Report("wrong_size",
               fmt::format("{} has {} bytes and {} rows, but its commit says {} and {}", table_.Path(file.path()),
                           file.size_bytes, *rows[i], stat.size_bytes, stat.rows));
      }
    }
    return sound;
  }

  Status CheckKeys(const std::string& scope, const std::vector<hudi::BaseFile>& files) {
    MergeBase base{.stored = HudiLiveFiles(table_.location(), files)};
    base.schema = LH_TRY(table_.ReadSchema());
    if (!base.schema) return Fail(ErrorKind::kCorrupt, "no commit of {} has a schema", table_.location());
    return CheckUniqueKeys(context_, tier_, table_.Path(scope), base, result_);
  }

  const Context& context_;
  const hudi::TableReader& opened_;
  const hudi::Table& table_;
  Tier tier_;
  VerifyResult& result_;
  std::map<std::pair<std::string, std::string>, hudi::WriteStat> recorded_;
};

}  // namespace

Status HudiTable::Verify(VerifyResult& result) { return TableCheck(context_, *writer_, tier_, result).Run(); }

}  // namespace lakehand::cdc

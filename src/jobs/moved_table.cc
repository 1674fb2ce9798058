#include "jobs/moved_table.h"

#include "storage/path.h"

namespace lakehand::jobs {
namespace {

class MovedTableStore final : public ObjectStore {
 public:
  MovedTableStore(std::shared_ptr<ObjectStore> store, iceberg::PathMap moves)
      : store_(std::move(store)), moves_(std::move(moves)) {}

  Result<VersionedBytes> GetVersioned(const std::string& path) override {
    return store_->GetVersioned(moves_.ApplyOrKeep(path));
  }

  Result<std::string> Get(const std::string& path) override { return store_->Get(moves_.ApplyOrKeep(path)); }

  Status GetRange(const std::string& path, std::int64_t offset, std::span<char> out) override {
    return store_->GetRange(moves_.ApplyOrKeep(path), offset, out);
  }

  Result<ObjectInfo> Stat(const std::string& path) override {
    ObjectInfo info = LH_TRY(store_->Stat(moves_.ApplyOrKeep(path)));
    info.path = path;
    return info;
  }

  Result<std::vector<ObjectInfo>> List(const std::string& folder, Depth depth) override {
    return store_->List(moves_.ApplyOrKeep(folder), depth);
  }

  Result<std::unique_ptr<ObjectWriter>> Create(const std::string& path) override { return ReadOnly(path); }

  Result<std::string> PutIf(const std::string& path, std::string_view /*bytes*/,
                            const std::optional<std::string>& /*version*/) override {
    return ReadOnly(path);
  }

  Status Delete(const std::string& path) override { return ReadOnly(path); }

 private:
  static Error ReadOnly(const std::string& path) {
    return Fail(ErrorKind::kUnsupported, "{}: a table that was moved can only be read", path);
  }

  std::shared_ptr<ObjectStore> store_;
  iceberg::PathMap moves_;
};

}  // namespace

std::vector<iceberg::PathRule> MovesOf(const iceberg::MetadataFile& table, bool moved) {
  if (!moved) return {};
  return iceberg::RulesForMove(table.metadata.location(), std::string(ParentOf(ParentOf(table.path))));
}

std::shared_ptr<ObjectStore> StoreForMoved(std::shared_ptr<ObjectStore> store, const iceberg::MetadataFile& table,
                                           bool moved) {
  if (!moved) return store;
  return std::make_shared<MovedTableStore>(std::move(store), iceberg::PathMap(MovesOf(table, moved)));
}

std::optional<std::string> MovedAdvice(const iceberg::MetadataFile& table) {
  const std::string& location = table.metadata.location();
  if (RelativeTo(location, table.path)) return std::nullopt;
  return fmt::format("The table records its location as {}. If its files now lie in {}, add --moved.", location,
                     ParentOf(ParentOf(table.path)));
}

Error SuggestMoved(Error error, const iceberg::MetadataFile& table) {
  const auto advice = MovedAdvice(table);
  if (!advice || error.kind == ErrorKind::kInterrupted || error.kind == ErrorKind::kCorrupt) return error;
  return error.WithHint(*advice);
}

}  // namespace lakehand::jobs

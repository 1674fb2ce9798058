#include "app/folder_tables.h"

#include <gmock/gmock.h>

#include "memory_store.h"

namespace lakehand::app {
namespace {

class StoreThatHidesHr final : public MemoryStore {
 public:
  Result<std::vector<ObjectInfo>> List(const std::string& folder, Depth depth) override {
    if (folder.ends_with("/hr")) return Fail(ErrorKind::kDenied, "access denied");
    return MemoryStore::List(folder, depth);
  }
};

TEST(FolderTables, ASchemaThatCannotBeListedHidesNoOther) {
  StoreThatHidesHr store;
  for (const char* table : {"hr/pay", "sales/orders"})
    ASSERT_TRUE(store.Put(fmt::format("s3://raw/{}/1.csv", table), "id"));
  std::vector<std::string> unlisted;
  const auto found =
      FindFolderTables(store, "s3://raw/{schema}/{table}",
                       [&](const capture::SourceTable& table, const Error&) { unlisted.push_back(table.name()); });
  ASSERT_TRUE(found);
  ASSERT_EQ(found->size(), 1);
  EXPECT_EQ(found->front().name(), "sales.orders");
  EXPECT_THAT(unlisted, testing::ElementsAre("hr.*"));
  EXPECT_TRUE(FindFolderTables(store, "s3://raw/{schema}/{table}").Is(ErrorKind::kDenied));
}

}  // namespace
}  // namespace lakehand::app

#include "jobs/demo/sample.h"

#include <array>

#include "catalog/transaction.h"
#include "iceberg/write/overwrite.h"
#include "storage/path.h"

namespace lakehand::demo {
namespace {

using std::chrono::days;
using std::chrono::hours;

constexpr std::int64_t kLoadedOrders = 20'000;
constexpr std::int64_t kChanges = 1'000;
constexpr std::array kStatuses{"new", "paid", "packed", "shipped"};

iceberg::Schema SchemaOf(std::initializer_list<std::pair<const char*, const char*>> columns) {
  iceberg::Schema schema;
  for (const auto& [name, type] : columns) schema.fields.push_back({std::ssize(schema.fields) + 1, name, false, type});
  return schema;
}

iceberg::Schema OrdersSchema() {
  return SchemaOf({{"id", "long"},
                   {"customer", "string"},
                   {"status", "string"},
                   {"cents", "long"},
                   {"event_timestamp", "timestamptz"}});
}

iceberg::FlatRow Order(std::int64_t id, std::string status, Time time) {
  return {id, fmt::format("customer-{}", id * 7919 % 500), std::move(status), 500 + (id * 104'729 % 20'000),
          time.time_since_epoch().count()};
}

// An EarlierClock dates a commit in the past, so that a new table has a history to look at.
class EarlierClock final : public Clock {
 public:
  explicit EarlierClock(Time now) : now_(now) {}
  [[nodiscard]] Time Now() const override { return now_; }
  void Sleep(Duration duration) override { SystemClock().Sleep(duration); }

 private:
  Time now_;
};

Status AddSnapshot(const Env& env, const catalog::TableRef& table) {
  const auto store = LH_TRY(table.catalog->StoreOf(table.name));
  std::optional<catalog::LoadedTable> loaded;
  if (LH_TRY(catalog::FindEntry(*table.catalog, table.name))) loaded = LH_TRY(catalog::LoadTable(table));
  const iceberg::MetadataFile base = LH_TRY([&]() -> Result<iceberg::MetadataFile> {
    if (loaded) return loaded->file;
    const std::string location = LH_TRY(table.catalog->DefaultLocation(table.name));
    auto metadata = LH_TRY(iceberg::NewTableMetadata(env.ids.Uuid(), location, OrdersSchema(), env.clock.Now()));
    return iceberg::MetadataFile{"", std::move(metadata)};
  }());
  iceberg::Overwrite overwrite(env, *store, base, LH_TRY(iceberg::ReadDataFiles(env, *store, base.metadata)));
  const std::int64_t rows = 1000 * (std::ssize(base.metadata.snapshots()) + 1);
  for (std::int64_t id = 1; id <= rows; ++id) {
    LH_TRY(overwrite.Append(
        Order(id, kStatuses.at(id % kStatuses.size()), env.clock.Now() - std::chrono::minutes(rows - id))));
  }
  LH_TRY(overwrite.Finish({}));
  const auto build = [&](const catalog::LoadedTable* now) -> Result<std::optional<iceberg::MetadataEdit>> {
    iceberg::MetadataEdit edit(now == nullptr ? base : now->file, env.clock.Now());
    LH_TRY(overwrite.AddTo(edit));
    return edit;
  };
  const catalog::CommitResult commit = catalog::CommitWithRetry(env, table, std::move(loaded), build);
  if (commit.state != catalog::CommitState::kRejected) overwrite.KeepFiles();
  return commit.status;
}

}  // namespace

Status WriteSalesTable(const Env& env, const catalog::TableRef& table, int days) {
  for (int age = days - 1; age >= 0; --age) {
    EarlierClock clock(env.clock.Now() - std::chrono::days(age));
    LH_TRY(AddSnapshot({clock, env.ids, env.events, env.cancellation, env.limits}, table).In(table.Describe()));
  }
  return {};
}

Status WriteOrdersLoad(const Env& env, ObjectStore& store, const std::string& folder) {
  auto file = LH_TRY(iceberg::FlatRowWriter::Create(store, JoinPath(folder, "LOAD00000001.parquet"), OrdersSchema()));
  const Time start = env.clock.Now() - days(9);
  for (std::int64_t id = 1; id <= kLoadedOrders; ++id) {
    LH_TRY(file.Append(Order(id, "new", start + Duration(days(8)) * id / kLoadedOrders)));
  }
  LH_TRY(file.Finish());
  return {};
}

Status WriteOrdersChanges(const Env& env, ObjectStore& store, const std::string& folder) {
  iceberg::Schema schema = OrdersSchema();
  schema.fields.push_back({std::ssize(schema.fields) + 1, "Op", false, "string"});
  const Time now = env.clock.Now();
  std::string name = FormatDate(std::chrono::floor<days>(now));
  std::erase(name, '-');
  name += "-000000001.parquet";
  auto file = LH_TRY(iceberg::FlatRowWriter::Create(store, JoinPath(folder, name), schema));
  const auto add = [&](const char* op, iceberg::FlatRow row) {
    row.emplace_back(op);
    return file.Append(std::move(row));
  };
  for (std::int64_t n = 1; n <= kChanges; ++n) {
    const Time time = now - std::chrono::seconds(kChanges - n);
    if (n % 5 == 0) LH_TRY(add("I", Order(kLoadedOrders + n, "new", time)));
    LH_TRY(add(n % 10 == 0 ? "D" : "U", Order(n * 17, kStatuses.at(1 + (n % 3)), time)));
  }
  LH_TRY(add("U", Order(170, "paid", now - hours(3))));  // This update is older than its key's delete.
  LH_TRY(file.Finish());
  return {};
}

}  // namespace lakehand::demo

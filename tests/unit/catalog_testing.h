#pragma once

#include <functional>

#include "catalog/commit.h"
#include "catalog/sql/sql_catalog.h"
#include "catalog/sql/sqlite.h"
#include "iceberg/update/metadata_edit.h"
#include "testing.h"

namespace lakehand {

inline std::shared_ptr<catalog::Catalog> SqliteCatalog(World& world, const std::string& name = "lake") {
  return sql::MakeCatalog(name, sql::ConnectSqlite(world.Path(name + ".db")), world.Path(name), world.store);
}

// A new metadata file, of a table whose last snapshot is current.
inline iceberg::MetadataFile WriteMetadata(World& world, const std::vector<std::int64_t>& snapshot_ids = {},
                                           const std::string& uuid = "uuid") {
  const iceberg::Schema schema{.fields = {{.id = 1, .name = "id", .type = "long"}}};
  Json tree = Must(iceberg::NewTableMetadata(uuid, world.Path("table"), schema, world.clock.Now())).json();
  for (const std::int64_t id : snapshot_ids) {
    tree["snapshots"].push_back({{"snapshot-id", id}, {"timestamp-ms", id}, {"manifest-list", "list.avro"}});
    tree["current-snapshot-id"] = id;
  }
  const std::string path = world.Path("table/metadata/" + iceberg::MetadataFileName(0, world.ids.Uuid()));
  Must(world.store->Put(path, DumpJson(tree)));
  return {path, Must(iceberg::TableMetadata::FromTree(tree))};
}

// Passes calls on to a real catalog, through hooks that tests set.
class FaultyCatalog final : public catalog::Catalog {
 public:
  using Send = std::function<Status()>;

  explicit FaultyCatalog(std::shared_ptr<catalog::Catalog> real, catalog::CatalogTraits traits = {},
                         const std::string& alias = "")
      : catalog::Catalog(alias.empty() ? real->name() : alias, traits), real_(std::move(real)) {}

  std::function<Status(const catalog::TableName&, const Send&)> on_write = [](const catalog::TableName&,
                                                                              const Send& send) { return send(); };
  std::function<Status(std::vector<catalog::Entry>&)> on_listing = [](std::vector<catalog::Entry>&) {
    return Status();
  };

  catalog::DropEffect drop_effect = catalog::DropEffect::kKeepsFiles;

  Result<catalog::DropEffect> EffectOfDrop(const catalog::Entry& /*entry*/) override { return drop_effect; }
  Result<std::vector<catalog::Namespace>> ListNamespaces(const catalog::Namespace& parent) override {
    return real_->ListNamespaces(parent);
  }
  Result<std::vector<catalog::Entry>> ListEntries(const catalog::Namespace& ns) override {
    std::vector<catalog::Entry> entries = LH_TRY(real_->ListEntries(ns));
    LH_TRY(on_listing(entries));
    return entries;
  }
  Result<catalog::Entry> Load(const catalog::TableName& table) override { return real_->Load(table); }
  Result<std::shared_ptr<ObjectStore>> StoreOf(const catalog::TableName& table) override {
    return real_->StoreOf(table);
  }
  Result<std::string> DefaultLocation(const catalog::TableName& table) override {
    return real_->DefaultLocation(table);
  }
  [[nodiscard]] Status CheckName(const catalog::TableName& table) const override { return real_->CheckName(table); }
  Status CreateNamespace(const catalog::Namespace& ns) override { return real_->CreateNamespace(ns); }
  Status Register(const catalog::TableName& table, const catalog::Pointer& pointer) override {
    return on_write(table, [&] { return real_->Register(table, pointer); });
  }
  Status Repoint(const catalog::Entry& base, const catalog::Pointer& pointer) override {
    return on_write(base.name, [&] { return real_->Repoint(base, pointer); });
  }
  Status Drop(const catalog::Entry& base) override {
    return on_write(base.name, [&] { return real_->Drop(base); });
  }
  Status Restore(const catalog::Entry& dropped) override {
    return on_write(dropped.name, [&] { return real_->Restore(dropped); });
  }

 private:
  std::shared_ptr<catalog::Catalog> real_;
};

}  // namespace lakehand

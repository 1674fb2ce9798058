#include "catalog/catalog.h"

namespace lakehand::catalog {

std::string Catalog::Describe(const TableName& table) const {
  return fmt::format("{}:{}", name_, FormatName(table, traits_.name_case));
}

std::string Catalog::DescribeSome(const std::set<TableName>& tables) const {
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const TableName& table : tables) names.push_back(Describe(table));
  return ListSome(names);
}

Result<NamespaceDefinition> Catalog::LoadNamespace(const Namespace& /*ns*/) {
  return Fail(ErrorKind::kUnsupported, "lakehand does not read the properties of this catalog's namespaces");
}

Status Catalog::Commit(const TableName& table, const Entry* base, const iceberg::TableChange& change) {
  const auto store = LH_TRY(StoreOf(table));
  LH_TRY(iceberg::WriteMetadataFile(*store, change.next));
  const Pointer pointer{change.next};
  return base == nullptr ? Register(table, pointer) : Repoint(*base, pointer);
}

Result<std::optional<Entry>> FindEntry(Catalog& catalog, const TableName& table) {
  auto entry = catalog.Load(table);
  if (entry.Is(ErrorKind::kNotFound)) return std::nullopt;
  return LH_TRY(std::move(entry));
}

Result<Entry> EnsureLoaded(Catalog& catalog, Entry listed) {
  if (!listed.fully_loaded && listed.skip_reason.empty()) listed = LH_TRY(catalog.Load(listed.name));
  if (!listed.skip_reason.empty()) return Fail(ErrorKind::kUnsupported, "it is {}", listed.skip_reason);
  return listed;
}

Result<LoadedTable> LoadTable(Catalog& catalog, Entry listed) {
  Entry entry = LH_TRY(EnsureLoaded(catalog, std::move(listed)));
  auto store = LH_TRY(catalog.StoreOf(entry.name));
  auto metadata = entry.metadata ? *entry.metadata : iceberg::ReadMetadata(*store, entry.metadata_location);
  if (metadata.Is(ErrorKind::kNotFound)) {
    return metadata.error()
        .As(ErrorKind::kFailed)
        .WithHint(
            "The catalog points at a metadata file that is gone. Put the file back from a backup, or point the table "
            "at an earlier one with `lakehand register --replace`.");
  }
  if (!metadata) return metadata.error();
  if (entry.mirror && !entry.mirror->WasSetFor(entry.metadata_location) &&
      entry.mirror->table_uuid() != metadata->uuid()) {
    entry.mirror.reset();  // The mark outlived its entry, as one in a SQL catalog can.
  }
  iceberg::MetadataFile file{entry.metadata_location, std::move(*metadata)};
  return LoadedTable{std::move(entry), std::move(file), std::move(store)};
}

Result<LoadedTable> LoadTable(const TableRef& table) {
  return LoadTable(*table.catalog, Entry{.name = table.name, .fully_loaded = false});
}

Status CheckWritable(const TableRef& table) {
  if (!table.catalog->traits().writable) {
    return Fail(ErrorKind::kUsage, "the catalog '{}' is read-only", table.catalog->name());
  }
  return table.catalog->CheckName(table.name);
}

void ReadStoredMark(std::string_view text, Entry& entry) {
  if (text.empty()) return;
  entry.mirror = MirrorMark::Decode(text);
  if (!entry.mirror && entry.skip_reason.empty() && FindInt(ParseJson(text).value_or(Json()), "version")) {
    entry.skip_reason = "a mirror that a newer lakehand has marked";
  }
}

void ForgetStaleMark(Catalog& catalog, Entry& entry) {
  if (!entry.mirror || entry.mirror->WasSetFor(entry.metadata_location)) return;
  if (const Result<LoadedTable> table = LoadTable(catalog, entry)) entry.mirror = table->entry.mirror;
}

}  // namespace lakehand::catalog

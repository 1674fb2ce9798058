#include "capture/postgres/shape.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "changes/names.h"
#include "rows/hive_type.h"

namespace lakehand::postgres {
namespace {

bool ShapeHasColumn(const TableShape& shape, std::string_view name, const changes::Source& source) {
  return changes::FindByName(shape.columns, name, source, &ShapeColumn::name) != shape.columns.end();
}

const ShapeColumn* FindShapeColumn(const TableShape& shape, int number) {
  const auto found = std::ranges::find(shape.columns, number, &ShapeColumn::number);
  return found == shape.columns.end() ? nullptr : &*found;
}

const Partition* FindShapePartition(const std::vector<Partition>& partitions, Oid oid) {
  const auto found = std::ranges::lower_bound(partitions, oid, {}, &Partition::oid);
  return found != partitions.end() && found->oid == oid ? &*found : nullptr;
}

// A table's first file has the number of its oid.
bool HasPartitionWithNewFile(const Table& table, const TableShape& was) {
  return std::ranges::any_of(table.partitions, [&](const Partition& partition) {
    const Partition* old = FindShapePartition(was.partitions, partition.oid);
    return partition.file != 0 && partition.file != (old ? old->file : partition.oid);
  });
}

// Returns what has happened to a column that the shape `was` lacks, if the older rows need a value for it.
std::string_view WhyNewColumnNeedsLoad(const ShapeColumn& column, const TableShape& was, const Table& table,
                                       const changes::Source& source, bool has_new_file) {
  if (column.number <= was.last_number) return "is no longer left out";
  if (ShapeHasColumn(was, column.name, source) || changes::HasName(was.dropped, column.name, source))
    return "has taken the place of another of that name";
  if (std::ranges::find(table.attributes, column.number, &Attribute::number)->fills_old_rows)
    return "was added with a default";
  // A number that is skipped was that of a column which has gone again, and which may have had the same name.
  const auto previous = std::ranges::find(table.attributes, column.number - 1, &Attribute::number);
  if (column.number - 1 > was.last_number && previous == table.attributes.end())
    return "was added after another was added and dropped";
  return has_new_file ? "was added, and the table was rewritten" : "";
}

// VACUUM FULL and TRUNCATE give a table another file too, but leave its columns alone.
std::string_view WhyOldColumnNeedsLoad(const ShapeColumn& column, const ShapeColumn& was, bool has_new_file) {
  if (column.name != was.name) return "has been renamed";
  if (column.type != was.type || column.digits < was.digits) return "has changed its type";
  return has_new_file && column.version != was.version ? "was altered, and the table was rewritten" : "";
}

std::string WhyColumnsNeedLoad(const TableShape& now, const TableShape& was, const Table& table,
                               const changes::Source& source) {
  const bool has_new_file = now.file != was.file || HasPartitionWithNewFile(table, was);
  for (const ShapeColumn& column : now.columns) {
    const ShapeColumn* old = FindShapeColumn(was, column.number);
    const std::string_view why = old ? WhyOldColumnNeedsLoad(column, *old, has_new_file)
                                     : WhyNewColumnNeedsLoad(column, was, table, source, has_new_file);
    if (!why.empty()) return fmt::format("the column '{}' {}", column.name, why);
  }
  // The log brings new columns in the order of their numbers, so a name that has moved to another is out of place.
  auto added = std::ranges::upper_bound(now.columns, was.last_number, {}, &ShapeColumn::number);
  for (const std::string& name : was.unseen) {
    if (added == now.columns.end() || changes::FindByName(now.columns, name, source, &ShapeColumn::name) != added)
      return fmt::format("the column '{}' was added, and then renamed or dropped", name);
    ++added;
  }
  return "";
}

std::string_view WhyPartitionsNeedLoad(const TableShape& now, const TableShape& was) {
  for (const Partition& partition : now.partitions) {
    const Partition* old = FindShapePartition(was.partitions, partition.oid);
    if (!old && partition.brings_rows) return "a partition was attached with its rows";
    if (old && old->link != partition.link) return "a partition was detached and attached again";
  }
  return "";
}

}  // namespace

std::vector<std::string> RenamedAttributes(const Table& table, const changes::Source& source) {
  std::vector<std::string> given;
  for (const Attribute& attribute : table.attributes) given.push_back(attribute.name);
  std::vector<std::string> names;
  for (const std::string& name : given) names.emplace_back(changes::Renamed(name, source, given));
  return names;
}

TableShape ShapeOfTable(const Table& table, const changes::Source& source, Oid membership) {
  TableShape shape{.oid = table.oid,
                   .membership = membership,
                   .file = table.file,
                   .key = source.key,
                   .last_number = table.last_number,
                   .partitions = table.partitions};
  const std::vector<std::string> names = RenamedAttributes(table, source);
  auto sent = table.columns.begin();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Attribute& attribute = table.attributes[i];
    if (!attribute.is_sent) continue;
    const TypePtr type = CapturedTypeOf(*sent++, source);
    if (changes::HasName(source.excluded, names[i], source)) continue;
    ShapeColumn column{
        .number = attribute.number, .name = names[i], .type = ColumnTypeName(*type), .version = attribute.version};
    if (type->id() == arrow::Type::DECIMAL128) {
      const auto& decimal = static_cast<const arrow::Decimal128Type&>(*type);
      column.type = fmt::format("decimal(*,{})", decimal.scale());
      column.digits = decimal.precision();
    }
    shape.columns.push_back(std::move(column));
  }
  return shape;
}

std::string AdvanceShape(TableShape& shape, const Table& table, const changes::Source& source, Oid membership) {
  TableShape now = ShapeOfTable(table, source, membership);
  if (now.oid != shape.oid) return "another table has taken its name";
  if (now.membership != shape.membership) return "it was out of the publication for a time";
  if (std::string why = WhyColumnsNeedLoad(now, shape, table, source); !why.empty()) return why;
  if (now.key != shape.key) return "its key has changed";
  if (const std::string_view why = WhyPartitionsNeedLoad(now, shape); !why.empty()) return std::string(why);

  now.dropped = shape.dropped;
  for (const ShapeColumn& old : shape.columns) {
    if (!FindShapeColumn(now, old.number)) now.dropped.push_back(old.name);
  }
  shape = std::move(now);
  return "";
}

std::string_view HowPartitionsLostRows(const TableShape& shape, const Table& table) {
  for (const Partition& old : shape.partitions) {
    if (!FindShapePartition(table.partitions, old.oid)) return "a partition was detached or dropped";
  }
  return HasPartitionWithNewFile(table, shape) ? "a partition was truncated or rewritten" : "";
}

void NoteCapturedColumns(TableShape& shape, std::span<const std::string> names, const changes::Source& source) {
  for (const std::string& name : names) {
    if (ShapeHasColumn(shape, name, source) || changes::HasName(shape.dropped, name, source)) continue;
    if (!std::ranges::contains(shape.unseen, name)) shape.unseen.push_back(name);
  }
}

}  // namespace lakehand::postgres

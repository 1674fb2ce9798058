#include <cmath>
#include <random>

#include "iceberg/spec/transform.h"
#include "manifest_testing.h"

// Random tables are planned with random filters. A plan must have every file in which the filter holds for a row.

namespace lakehand::iceberg {
namespace {

struct PrunedColumn {
  ColumnPath path;
  std::string type;
  std::vector<Literal> values;  // Rows and filters draw from these few, so that they meet at the edges.
  std::vector<std::string> transforms;
};

template <typename Held>
std::vector<Literal> LiteralsOf(std::initializer_list<Held> values) {
  return {values.begin(), values.end()};
}

// A column's id is its index plus one.
const std::vector<PrunedColumn>& PrunedColumns() {
  using Long = std::int64_t;
  constexpr Long kHour = 3'600'000'000;
  const auto integers = LiteralsOf<Long>({INT32_MIN, INT32_MIN + 8, -11, -10, -1, 0, 1, 9, 10, 11, INT32_MAX});
  const auto times = LiteralsOf<Long>({-8760 * kHour, (-24 * kHour) - 1, -24 * kHour, -kHour, -1, 0, 1, kHour - 1,
                                       kHour, 24 * kHour, (744 * kHour) - 1, 744 * kHour, 24'000 * kHour});
  static const std::vector<PrunedColumn> kColumns = {
      {{"int"}, "int", integers, {"bucket[3]", "truncate[10]", "truncate[4]"}},
      {{"promoted"}, "long", integers, {"bucket[3]", "truncate[10]"}},
      {{"long"}, "long", LiteralsOf<Long>({INT64_MIN, INT64_MIN + 9, -7, 0, 6, 7, INT64_MAX}), {"truncate[7]"}},
      {{"double"}, "double", LiteralsOf<double>({-HUGE_VAL, -1.5, -0.0, 0.0, 2.25, HUGE_VAL, std::nan("")}), {}},
      {{"decimal"}, "decimal(9,2)", LiteralsOf<__int128>({-129, -50, 0, 49, 50, 128}), {"bucket[3]", "truncate[50]"}},
      {{"text"},
       "string",
       LiteralsOf<std::string>({"", "a", "ab", "abc", "abd", "b", "é", "éa", "éab", "😀"}),
       {"bucket[3]", "truncate[1]", "truncate[2]"}},
      {{"date"}, "date", LiteralsOf<Long>({-366, -365, -31, -1, 0, 30, 31, 364, 365}), {"year", "month", "day"}},
      {{"time"}, "timestamptz", times, {"year", "month", "day", "hour", "bucket[3]"}},
      {{"nanos"}, "timestamp_ns", times, {"day", "hour", "bucket[3]"}},
      {{"flag"}, "boolean", LiteralsOf<bool>({false, true}), {}},
      {{"struct", "member"}, "int", integers, {"truncate[10]"}},
  };
  return kColumns;
}

// Returns a value in the binary form of bounds.
std::string BoundBytes(const Literal& value, bool is_narrow) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  std::string bytes = std::visit(
      [](const auto& number) { return std::string(reinterpret_cast<const char*>(&number), sizeof(number)); }, value);
  if (std::holds_alternative<__int128>(value)) std::ranges::reverse(bytes);
  return is_narrow ? bytes.substr(0, 4) : bytes;
}

using ModelRow = std::vector<NullableLiteral>;

bool HoldsInModel(const Filter& filter, const ModelRow& row) {
  using enum Filter::Op;
  const auto holds = [&](const Filter& operand) { return HoldsInModel(operand, row); };
  if (filter.op == kAnd) return std::ranges::all_of(filter.operands, holds);
  if (filter.op == kOr) return std::ranges::any_of(filter.operands, holds);
  const NullableLiteral& value =
      row[std::ranges::find(PrunedColumns(), filter.column, &PrunedColumn::path) - PrunedColumns().begin()];
  if (!value || filter.op == kIsNull) return !value && filter.op == kIsNull;
  const auto is_equal = [&](const Literal& other) { return std::is_eq(CompareLiterals(*value, other)); };
  switch (filter.op) {
    case kIn:
    case kNotIn:
      return std::ranges::any_of(filter.values, is_equal) == (filter.op == kIn);
    case kLess:
    case kGreaterOrEqual:
      return std::is_lt(CompareLiterals(*value, filter.values[0])) == (filter.op == kLess);
    case kGreater:
    case kLessOrEqual:
      return std::is_gt(CompareLiterals(*value, filter.values[0])) == (filter.op == kGreater);
    case kStartsWith:
    case kNotStartsWith:
      return std::get<std::string>(*value).starts_with(std::get<std::string>(filter.values[0])) ==
             (filter.op == kStartsWith);
    default:
      return true;
  }
}

// A ValueSummary holds what a writer would record about some values.
struct ValueSummary {
  void Add(const NullableLiteral& value) {
    nulls += value ? 0 : 1;
    nans += IsNaN(value) ? 1 : 0;
    if (!value || IsNaN(value)) return;
    if (!lower || std::is_lt(CompareLiterals(*value, *lower))) lower = value;
    if (!upper || std::is_gt(CompareLiterals(*value, *upper))) upper = value;
  }

  int nulls = 0;
  int nans = 0;
  NullableLiteral lower;
  NullableLiteral upper;
};

class RandomLayout {
 public:
  // Without metrics, only partitions can prune. Without partitions, only metrics can.
  RandomLayout(std::uint32_t seed, bool has_partitions, bool has_metrics) : random_(seed), has_metrics_(has_metrics) {
    Json& columns = table.tree["schemas"][0]["fields"];
    for (const PrunedColumn& column : PrunedColumns()) {
      Json field{{"id", columns.size() + 1}, {"name", column.path.back()}, {"type", column.type}};
      if (column.path.size() > 1) {
        field = {
            {"id", 99}, {"name", column.path[0]}, {"type", {{"type", "struct"}, {"fields", Json::array({field})}}}};
      }
      columns.push_back(std::move(field));
    }
    // Filters and specs keep to two columns, so that they meet.
    for (std::size_t& column : used_) column = Below(PrunedColumns().size());
    for (int spec_id = 0; spec_id < 2; ++spec_id) AddSpec(spec_id, has_partitions ? 1 + Below(2) : 0);
  }

  Filter RandomFilter(int depth = 0) {
    using enum Filter::Op;
    if (depth < 2 && Below(3) == 0) {
      return {.op = Below(2) == 0 ? kAnd : kOr, .operands = {RandomFilter(depth + 1), RandomFilter(depth + 1)}};
    }
    const PrunedColumn& column = PrunedColumns()[Pick(used_)];
    std::vector ops = {kIsNull, kIsNotNull, kIn, kIn, kNotIn, kLess, kLessOrEqual, kGreater, kGreaterOrEqual};
    if (column.type == "string") ops.insert(ops.end(), {kStartsWith, kStartsWith, kNotStartsWith, kNotStartsWith});
    Filter filter{.op = Pick(ops), .column = column.path};
    if (filter.op != kIsNull && filter.op != kIsNotNull) filter.values.push_back(Pick(column.values));
    if ((filter.op == kIn || filter.op == kNotIn) && Below(2) == 0) filter.values.push_back(Pick(column.values));
    std::ranges::sort(filter.values, [](const auto& a, const auto& b) { return std::is_lt(CompareLiterals(a, b)); });
    return filter;
  }

  CraftedTable table{Json::array(), Json::array()};
  std::map<std::string, std::vector<ModelRow>> rows_by_file;

 private:
  struct SpecField {
    std::size_t column;
    Transform transform;
    bool is_narrow;  // A narrow value is stored in four bytes.
  };

  std::size_t Below(std::size_t limit) { return random_() % limit; }

  template <typename Items>
  const Items::value_type& Pick(const Items& items) {
    return items[Below(items.size())];
  }

  // The column "promoted" is written as the int that it was.
  static PrimitiveType WrittenType(std::size_t column) {
    return PrimitiveType::Named(PrunedColumns()[column].path[0] == "promoted" ? "int" : PrunedColumns()[column].type);
  }

  static bool IsNarrow(const PrimitiveType& type) {
    return type.kind == PrimitiveType::Kind::kInt || type.kind == PrimitiveType::Kind::kDate;
  }

  void AddSpec(int spec_id, std::size_t field_count) {
    Json spec{{"spec-id", spec_id}, {"fields", Json::array()}};
    std::vector<SpecField> fields;
    for (std::size_t i = 0; i < field_count; ++i) {
      const std::size_t column = Pick(used_);
      std::vector<std::string> names = PrunedColumns()[column].transforms;
      names.emplace_back(Below(8) == 0 ? "void" : "identity");
      const std::string name = Pick(names);
      const Transform transform(name, WrittenType(column));
      fields.push_back({column, transform, IsNarrow(transform.result_type())});
      spec["fields"].push_back({{"name", fmt::format("p{}", i)}, {"transform", name}, {"source-id", column + 1}});
    }
    table.tree["partition-specs"].push_back(std::move(spec));
    for (int manifest = 0; manifest < 3; ++manifest) AddRandomManifest(spec_id, fields);
  }

  ModelRow RandomRow() {
    ModelRow row(PrunedColumns().size());
    for (const std::size_t column : used_) {
      if (Below(3) != 0) row[column] = Pick(PrunedColumns()[column].values);
    }
    return row;
  }

  static ModelRow PartitionOf(const ModelRow& row, const std::vector<SpecField>& fields) {
    ModelRow partition;
    for (const SpecField& field : fields) partition.push_back(field.transform.Apply(row[field.column]));
    return partition;
  }

  // Old writers put a time before 1970 one partition too late.
  void PerhapsMisplace(NullableLiteral& value, const Transform& transform) {
    using enum Transform::Kind;
    if (!value || !std::ranges::contains(std::array{kYear, kMonth, kDay, kHour}, transform.kind())) return;
    if (std::get<std::int64_t>(*value) < 0 && Below(3) == 0) ++std::get<std::int64_t>(*value);
  }

  static Json StoredValue(const NullableLiteral& value) {
    if (!value) return nullptr;
    if (const auto* number = std::get_if<std::int64_t>(&*value)) return *number;
    if (const auto* number = std::get_if<double>(&*value)) return *number;
    if (const auto* flag = std::get_if<bool>(&*value)) return *flag;
    return BoundBytes(*value, false);
  }

  // A writer may leave out any metric, as it does all of those of a column that has a default and is not in the file.
  void AddMetrics(const std::vector<ModelRow>& rows, Json& file) {
    for (const std::size_t column : std::set(used_.begin(), used_.end())) {
      ValueSummary summary;
      for (const ModelRow& row : rows) summary.Add(row[column]);
      const auto put = [&](const char* map, Json value) {
        if (Below(5) != 0) file[map].push_back({{"key", column + 1}, {"value", std::move(value)}});
      };
      // The rows in which a member's struct is null may go uncounted.
      const int uncounted = PrunedColumns()[column].path.size() > 1 && Below(2) == 0 ? summary.nulls : 0;
      put("value_counts", std::ssize(rows) - uncounted);
      put("null_value_counts", summary.nulls - uncounted);
      put("nan_value_counts", summary.nans);
      if (summary.nans > 0 && Below(3) == 0) summary.lower = summary.upper = std::nan("");
      if (summary.lower) put("lower_bounds", BoundBytes(*summary.lower, IsNarrow(WrittenType(column))));
      if (summary.upper) put("upper_bounds", BoundBytes(*summary.upper, IsNarrow(WrittenType(column))));
    }
  }

  void AddRandomManifest(int spec_id, const std::vector<SpecField>& fields) {
    std::map<std::string, std::vector<ModelRow>> by_partition;
    for (std::size_t count = 1 + Below(4); count > 0; --count) {
      ModelRow row = RandomRow();
      by_partition[PartitionKey(spec_id, PartitionOf(row, fields))].push_back(std::move(row));
    }
    std::vector<Json> entries;
    std::vector<ValueSummary> summaries(fields.size());
    for (const auto& [key, rows] : by_partition) {
      const std::string path = std::to_string(rows_by_file.size());
      rows_by_file[path] = rows;
      Json& file = entries.emplace_back(CraftedEntry(path))["data_file"];
      file["record_count"] = rows.size();
      ModelRow partition = PartitionOf(rows[0], fields);
      for (std::size_t i = 0; i < fields.size(); ++i) {
        PerhapsMisplace(partition[i], fields[i].transform);
        summaries[i].Add(partition[i]);
        file["partition"][fmt::format("p{}", i)] = StoredValue(partition[i]);
      }
      if (has_metrics_) AddMetrics(rows, file);
    }
    Json type = AvroRecordOf("p", {});
    Json listed{{"partition_spec_id", spec_id}};
    for (std::size_t i = 0; i < fields.size(); ++i) {
      type["fields"].push_back(
          {{"name", fmt::format("p{}", i)}, {"type", {"null", "boolean", "long", "double", "bytes"}}});
      Json summary{{"contains_null", summaries[i].nulls > 0}};
      if (Below(2) == 0) summary["contains_nan"] = summaries[i].nans > 0;
      if (summaries[i].lower && Below(5) != 0) {
        summary["lower_bound"] = BoundBytes(*summaries[i].lower, fields[i].is_narrow);
        summary["upper_bound"] = BoundBytes(*summaries[i].upper, fields[i].is_narrow);
      }
      listed["partitions"].push_back(std::move(summary));
    }
    table.AddManifest(type, entries, std::move(listed));
  }

  std::mt19937 random_;
  bool has_metrics_;
  std::array<std::size_t, 2> used_{};
};

// Returns the share of the files without a matching row that the plans left out.
double CheckRandomLayouts(bool has_partitions, bool has_metrics) {
  int needless = 0;
  int pruned = 0;
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    RandomLayout layout(seed, has_partitions, has_metrics);
    layout.table.world.env.limits.requests = 1;
    const TableMetadata table = layout.table.Finish();
    for (int round = 0; round < 40; ++round) {
      const Filter filter = layout.RandomFilter();
      std::set<std::string> planned;
      for (const ScanTask& task : Must(PlanScan(layout.table.world.env, layout.table.store, table,
                                                *table.current_snapshot(), table.schema(), filter))) {
        planned.insert(task.file->path);
      }
      for (const auto& [path, rows] : layout.rows_by_file) {
        const bool matches = std::ranges::any_of(rows, [&](const ModelRow& row) { return HoldsInModel(filter, row); });
        EXPECT_TRUE(planned.contains(path) || !matches) << "seed " << seed << ", filter " << round << ", file " << path;
        needless += matches ? 0 : 1;
        pruned += planned.contains(path) ? 0 : 1;
      }
      if (testing::Test::HasFailure()) return 0;
    }
  }
  return static_cast<double>(pruned) / needless;
}

TEST(Pruning, ByPartitionLosesNoRow) { EXPECT_GT(CheckRandomLayouts(true, false), 0.4); }
TEST(Pruning, ByMetricsLosesNoRow) { EXPECT_GT(CheckRandomLayouts(false, true), 0.4); }
TEST(Pruning, ByBothLosesNoRow) { EXPECT_GT(CheckRandomLayouts(true, true), 0.6); }

}  // namespace
}  // namespace lakehand::iceberg

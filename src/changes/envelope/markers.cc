#include "changes/envelope/markers.h"

#include <unordered_map>

#include <arrow/api.h>

#include "base/text.h"
#include "changes/names.h"
#include "storage/path.h"

namespace lakehand::changes {
namespace {

std::string Dotted(std::string_view database, std::string_view schema, std::string_view table) {
  std::string name;
  for (const std::string_view part : {database, schema}) {
    if (!part.empty()) name.append(part).append(".");
  }
  return name.append(table);
}

}  // namespace

std::string_view OpColumn(const Source& source) {
  if (source.op_column.empty() && source.format == Format::kDms) return "Op";
  return source.op_column;
}

Result<bool> IsDeleteOp(std::string_view op, bool may_be_empty) {
  if (op.size() != 1) op = Trim(op);
  if (op.empty() && may_be_empty) return false;
  if (op.size() == 1 && std::string_view("IUDiud").contains(op[0])) return op[0] == 'D' || op[0] == 'd';
  if (op.empty()) return Fail(ErrorKind::kCorrupt, "the op is empty, where I, U or D is expected");
  return Fail(ErrorKind::kCorrupt, "the op {} is none of I, U and D", Quoted(op));
}

Error MissingOp(const Source& source) {
  return Fail(ErrorKind::kCorrupt, "the op column '{}' is missing", OpColumn(source))
      .WithHint(
          "Check source.op-column and source.format. If the feed has no op at all, as when DMS writes only inserts, "
          "set source.op-column to \"\".");
}

bool HasLoadName(std::string_view path) {
  constexpr std::string_view kPrefix = "LOAD";
  std::string_view name = BaseName(path);
  name = name.substr(0, name.find('.'));
  name.remove_prefix(name.find_last_of("_-") + 1);
  return name.starts_with(kPrefix) && name.size() > kPrefix.size() &&
         name.find_first_not_of("0123456789ABCDEFabcdef", kPrefix.size()) == std::string_view::npos;
}

bool IsOpOptional(const Source& source, std::string_view path) {
  return OpColumn(source).empty() || source.op_is_optional || HasLoadName(path);
}

std::optional<std::size_t> FindOp(std::span<const std::string> names, const Source& source, std::string_view path) {
  const std::string_view op = OpColumn(source);
  if (op.empty()) return std::nullopt;
  if (const auto exact = std::ranges::find(names, op); exact != names.end()) return exact - names.begin();
  if (source.op_is_optional) return std::nullopt;
  // DMS puts the op first, so in a file that may lack it, a later column is the table's own.
  if (source.format == Format::kDms && HasLoadName(path)) names = names.first(std::min<std::size_t>(names.size(), 1));
  const auto found = std::ranges::find(names, FoldedName(op),
                                       [&](const std::string& name) { return FoldedName(Renamed(name, source)); });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::vector<std::optional<std::size_t>> FindBeforeImages(std::span<const std::string> names, const Source& source) {
  std::vector<std::optional<std::size_t>> originals(names.size());
  const auto has_prefix = [](const std::string& name) { return name.starts_with(kBeforePrefix); };
  if (source.format != Format::kDms || std::ranges::none_of(names, has_prefix)) return originals;
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < names.size(); ++place) places.emplace(Lower(names[place]), place);
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (!has_prefix(names[place])) continue;
    const auto original = places.find(Lower(names[place].substr(kBeforePrefix.size())));
    if (original != places.end()) originals[place] = original->second;
  }
  return originals;
}

bool StoresBeforeImage(std::string_view name, const Source& source, const TypePtr& known) {
  const std::string_view original = Renamed(name.substr(kBeforePrefix.size()), source);
  if (HasName(source.excluded, original) || HasName(source.hashed, original)) return false;
  return FindField(known, name, source) || FindDeclared(source, name) != nullptr || AsConfigured(name, source);
}

void NoteUnreadDeletes(const arrow::RecordBatch& rows, const Source& source, Caveats& caveats) {
  if (source.format == Format::kDebezium || !OpColumn(source).empty()) return;
  for (int index = 0; index < rows.num_columns(); ++index) {
    const std::string& name = rows.column_name(index);
    const bool is_of_debezium = name == "__deleted" || name == "__op";
    if ((!is_of_debezium && !EqualsIgnoringCase(name, "op")) || FindDeclared(source, name) != nullptr) continue;
    const auto ops = std::dynamic_pointer_cast<arrow::StringArray>(rows.column(index));
    const auto is_delete = [](std::optional<std::string_view> op) { return op == "D" || op == "d"; };
    const std::int64_t deletes = ops ? std::count_if(ops->begin(), ops->end(), is_delete) : 0;
    caveats.Add(CaveatKind::kUnreadDeletes, name, is_of_debezium ? rows.num_rows() : deletes);
  }
}

bool TableFilter::IsWanted(std::string_view database, std::string_view schema, std::string_view table) const {
  if (wanted_.empty() || EqualsIgnoringCase(wanted_, table)) return true;
  const auto parts = Split(wanted_, '.');
  if (parts.size() < 2 || !EqualsIgnoringCase(parts.back(), table)) return false;
  const auto agrees = [](std::string_view wanted, std::string_view given) {
    return given.empty() || EqualsIgnoringCase(wanted, given);
  };
  if (parts.size() > 2) return agrees(parts[0], database) && agrees(parts[1], schema);
  return EqualsIgnoringCase(parts[0], database) || agrees(parts[0], schema.empty() ? database : schema);
}

Result<bool> TableFilter::Keeps(std::string_view database, std::string_view schema, std::string_view table) {
  if (table.empty()) return true;
  if (kept_ && kept_->table == table && kept_->schema == schema && kept_->database == database) return true;
  if (!IsWanted(database, schema, table)) return false;
  if (kept_) {
    const std::string first = Dotted(kept_->database, kept_->schema, kept_->table);
    return Fail(ErrorKind::kUsage, "there are changes of several tables, such as {} and {}", Quoted(first),
                Quoted(Dotted(database, schema, table)))
        .WithHint("Set source.table to the full name of one of them.");
  }
  kept_ = FeedTable{std::string(database), std::string(schema), std::string(table)};
  return true;
}

}  // namespace lakehand::changes

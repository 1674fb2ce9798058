#include "iceberg/rows/equality_key.h"

#include <limits>
#include <optional>

#include <arrow/api.h>
#include <xxhash.h>

#include "rows/arrow_result.h"

namespace lakehand::iceberg {
namespace {

// The fields are made optional, since a delete file may say that any of them is null.
std::optional<Field> OnlyPathTo(std::int64_t id, std::span<const Field> fields) {
  for (const Field& field : fields) {
    std::optional<Field> member = field.type == "struct" ? OnlyPathTo(id, field.children) : std::nullopt;
    if (!member && (field.id != id || !field.children.empty() || field.type == "struct")) continue;
    Field pruned{.id = field.id, .name = field.name, .type = field.type, .initial_default = field.initial_default};
    if (member) pruned.children.push_back(*std::move(member));
    return pruned;
  }
  return std::nullopt;
}

Result<Field> KeyField(std::int64_t id, std::span<const Schema> schemas) {
  for (const Schema& schema : schemas) {
    const Field* field = FindField(schema, id);
    if (field == nullptr) continue;
    if (auto pruned = OnlyPathTo(id, schema.fields)) return *std::move(pruned);
    return Fail(ErrorKind::kUnsupported, "it deletes by '{}', which is not a primitive outside any list or map",
                field->name);
  }
  return Fail(ErrorKind::kCorrupt, "it deletes by the column with id {}, which none of the table's schemas has", id);
}

// A KeyPart appends the values of one primitive column to keys.
class KeyPart {
 public:
  explicit KeyPart(ArrayPtr column)
      : column_(std::move(column)), type_(column_->type()->storage_id()), width_(column_->type()->byte_width()) {}

  void Append(std::int64_t row, std::string& key) const {
    const bool is_null = column_->IsNull(row);
    key.push_back(is_null ? '\0' : '\1');
    if (is_null) return;
    const arrow::ArrayData& data = *column_->data();
    if (arrow::is_binary_like(type_)) {
      const std::string_view text = static_cast<const arrow::BinaryArray&>(*column_).GetView(row);
      AppendBytesOf(static_cast<std::uint32_t>(text.size()), key);
      key += text;
    } else if (type_ == arrow::Type::BOOL) {
      AppendBytesOf(static_cast<const arrow::BooleanArray&>(*column_).Value(row), key);
    } else if (type_ == arrow::Type::FLOAT) {
      AppendFloating(data.GetValues<float>(1)[row], key);
    } else if (type_ == arrow::Type::DOUBLE) {
      AppendFloating(data.GetValues<double>(1)[row], key);
    } else {
      key.append(data.buffers[1]->data_as<char>() + ((data.offset + row) * width_), width_);
    }
  }

 private:
  static void AppendBytesOf(auto value, std::string& key) {
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  // As in Iceberg's Java library, -0.0 differs from 0.0.
  static void AppendFloating(double value, std::string& key) {
    AppendBytesOf(IsNaN(value) ? std::numeric_limits<double>::quiet_NaN() : value, key);
  }

  ArrayPtr column_;
  arrow::Type::type type_;
  int width_;
};

}  // namespace

Result<WantedColumns> KeyColumns(std::span<const std::int64_t> ids, std::span<const Schema> schemas) {
  if (ids.empty()) return Fail(ErrorKind::kCorrupt, "its manifest does not say by which columns it deletes");
  std::vector<Field> fields;
  for (const std::int64_t id : ids) fields.push_back(LH_TRY(KeyField(id, schemas)));
  return WantedColumns::Of(std::move(fields));
}

Result<EncodedKeys> EncodeKeys(const arrow::RecordBatch& batch, std::uint64_t seed) {
  std::vector<KeyPart> parts;
  for (ArrayPtr column : batch.columns()) {
    // A member of a null struct is null.
    while (column->type_id() == arrow::Type::STRUCT)
      column = LH_TRY(static_cast<const arrow::StructArray&>(*column).GetFlattenedField(0));
    parts.emplace_back(std::move(column));
  }
  EncodedKeys keys;
  keys.ends.reserve(batch.num_rows());
  keys.hashes.reserve(batch.num_rows());
  for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
    for (const KeyPart& part : parts) part.Append(row, keys.bytes);
    keys.ends.push_back(keys.bytes.size());
    const std::string_view key = keys.Key(row);
    keys.hashes.push_back(static_cast<std::uint32_t>(XXH3_64bits_withSeed(key.data(), key.size(), seed)));
  }
  return keys;
}

}  // namespace lakehand::iceberg

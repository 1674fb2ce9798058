#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "changes/source.h"

namespace lakehand::postgres {

using Oid = std::uint32_t;

// A ValueType is a column's type with its domains resolved. For an array, the other members describe its elements.
struct ValueType {
  Oid oid = 0;
  std::int32_t modifier = -1;
  bool is_array = false;
  bool is_enum = false;
  char delimiter = ',';  // This stands between an array's elements.
};

// A TypeFinder resolves a type and its modifier. One that the database no longer has keeps its oid, and so is text.
using TypeFinder = std::function<Result<ValueType>(Oid oid, std::int32_t modifier)>;

// A Column is one that the log carries.
struct Column {
  std::string name;
  ValueType type;
  bool is_identity = false;  // The log has the column's old value when a row is deleted or changes its key.
};

// Returns the type in which the column's values are captured.
TypePtr CapturedTypeOf(const Column& column, const changes::Source& source);
// Returns whether the type has no counterpart, and is kept as PostgreSQL's text. Text, enums and JSON are not opaque.
bool IsOpaque(const ValueType& type);

// A CapturedColumn says what becomes of a column that is not excluded.
struct CapturedColumn {
  std::size_t place = 0;  // This is the column's index among all that the log carries.
  std::string name;       // This is the stored name, after any rename.
  TypePtr type;
  char delimiter = ',';
  bool is_time_as_text = false;  // The values are times of day, which are captured as text with six digits of fraction.
  // An unchanged value is changes::kUnchangedValue, and not null. A declared type may be unable to read that text.
  bool takes_placeholder = false;
  bool is_opaque = false;  // The type is opaque, or the column is text only because it is declared so.
};

struct RowLayout {
  std::vector<CapturedColumn> columns;
  std::vector<std::size_t> key;  // These are the places of the pipeline's key.
  SchemaPtr schema;
};

// Fails with kUnsupported if two columns have one stored name, and with kUsage if a column of the key is missing.
Result<RowLayout> LayOutRows(std::span<const Column> columns, const changes::Source& source);

}  // namespace lakehand::postgres

#pragma once

#include <cstdint>
#include <functional>
#include <string>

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

}  // namespace lakehand::postgres

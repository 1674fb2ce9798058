#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"
#include "rows/batches.h"
#include "storage/scratch.h"

// Rows that wait in scratch between two rounds, as Arrow IPC.

namespace lakehand::merge {

// Rows of one source, bound for one partition, in source order. Their slots lie in [first_slot, end_slot).
struct Piece {
  std::string blob;
  std::int64_t offset = 0;
  std::int64_t size_bytes = 0;
  std::uint32_t source = 0;
  std::uint32_t first_slot = 0;
  std::uint32_t end_slot = 0;
  std::uint32_t rows = 0;
  std::int32_t partition = 0;
  bool from_load = false;
};
// As an array, since a large batch has very many.
void to_json(Json& json, const Piece& piece);
void from_json(const Json& json, Piece& piece);

// Saves consecutive slices of `rows` as one blob. Each of `pieces` gives its row count, and is told where it lies.
Status Stash(Scratch& scratch, const BatchPtr& rows, std::span<Piece> pieces);
Result<BatchPtr> Unstash(Scratch& scratch, const Piece& piece);

// A schema as text that can travel in a plan or a receipt. Null is the empty text.
Result<std::string> PackSchema(const SchemaPtr& schema);
Result<SchemaPtr> UnpackSchema(const std::string& text);

}  // namespace lakehand::merge

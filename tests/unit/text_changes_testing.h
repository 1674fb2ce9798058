#pragma once

#include <string>
#include <string_view>

#include <arrow/api.h>

#include "changes/source.h"
#include "rows/row_text.h"
#include "testing.h"

namespace lakehand::changes {

// Reads a text as a change file.
class TextChanges : public testing::Test {
 protected:
  Result<std::vector<Changes>> Read(std::string_view text, Part part = {}) {
    const std::string path = world.Path(name);
    Must(world.store->Put(path, text));
    std::vector<Changes> all;
    const auto keep = [&](const Changes& changes) {
      EXPECT_TRUE(changes.rows->ValidateFull().ok());
      all.push_back(changes);
      return Status();
    };
    seen = LH_TRY(ReadChanges(*world.store, Must(world.store->Stat(path)), part, source, known, keep));
    return all;
  }

  // As CSV, with a minus sign before each delete.
  std::string Rows(std::string_view text, Part part = {}) {
    std::string rows;
    for (const Changes& changes : Must(Read(text, part))) {
      const auto* deletes = static_cast<const arrow::BooleanArray*>(changes.is_delete.get());
      for (std::int64_t row = 0; row < changes.rows->num_rows(); ++row) {
        rows += (deletes != nullptr && deletes->Value(row) ? "-" : "") + Must(ToCsv(changes.rows->Slice(row, 1)));
      }
    }
    return rows;
  }

  // Those of the first batch.
  std::string Types(std::string_view text) {
    std::vector<std::string> types;
    const SchemaPtr schema = Must(Read(text)).at(0).rows->schema();
    for (const auto& field : schema->fields()) types.push_back(field->ToString());
    return fmt::to_string(fmt::join(types, ", "));
  }

  // The message and the hint.
  std::string Refusal(std::string_view text) {
    const auto read = Read(text);
    return read ? "accepted" : read.error().message + " " + read.error().hint;
  }

  World world;
  Source source{.key = {"id"}};
  SchemaPtr known;
  std::string name = "file";
  Observations seen;  // by the last reading
};

inline auto Says(const auto&... words) { return testing::AllOf(testing::HasSubstr(words)...); }

}  // namespace lakehand::changes

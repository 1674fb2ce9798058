#pragma once

#include <string_view>

#include "avro/value.h"
#include "changes/record.h"
#include "changes/source.h"
#include "changes/text_stream.h"
#include "changes/value_list.h"

namespace lakehand::changes {

// Returns whether a file that starts with `head` is an Avro container.
inline bool IsAvro(std::string_view head) { return head.starts_with("Obj\x01"); }

// Appends a value that was decoded with the type `written`. What is appended points into both.
void AppendAvroValue(const avro::Value& value, const avro::Type& written, std::string_view name, ValueList& values);

// Reads an Avro container from its start, and holds one block at a time. Errors name the row but not the file.
Status ReadAvroRecords(TextStream stream, const Source& source, Caveats& caveats, const RecordSink& sink);

}  // namespace lakehand::changes

#pragma once

#include <memory>

#include "changes/envelope/debezium.h"
#include "changes/envelope/dms_messages.h"

namespace lakehand::changes {

// Messages turns the outermost objects of a file into records, as the source's format demands.
class Messages {
 public:
  // `source`, `caveats` and `sink` must outlive this object.
  Messages(const Source& source, Caveats& caveats, const RecordSink& sink)
      : source_(source), sink_(sink), debezium_(source, caveats), dms_(source) {}

  // Passes the record in a JSON object to the sink, unless it does not concern the table. `offset` is where the object
  // begins in the file's text.
  Status AddJson(Value& object, std::int64_t offset);
  // Passes the record in a row of a Parquet, Avro or ORC file to the sink, unless it does not concern the table. `type`
  // is the type of all the file's rows. `row` counts from 0, and errors name the row.
  Status AddTyped(Value& object, const std::shared_ptr<const FeedType>& type, std::int64_t row);
  // Works like AddTyped, but its errors name no row.
  Status AddDatum(Value& object, const std::shared_ptr<const FeedType>& type, std::int64_t offset);

  // Returns the filter that the messages pass through.
  TableFilter& tables() { return source_.format == Format::kDms ? dms_.tables() : debezium_.tables(); }

 private:
  const Source& source_;
  const RecordSink& sink_;
  DebeziumMessages debezium_;
  DmsMessages dms_;
};

}  // namespace lakehand::changes

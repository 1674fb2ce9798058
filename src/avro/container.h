#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "avro/binary.h"
#include "avro/codec.h"
#include "avro/schema.h"
#include "avro/value.h"

// Avro object container files. Errors do not name the file: callers add it with Result::In.

namespace lakehand::avro {

// What a file says before its records. Give a reader's header to a writer and all of it survives.
struct Header {
  Schema schema;
  std::map<std::string, std::string> keys;  // all but the schema and the codec
  std::string codec = "deflate";
};

// Holds one block and one record at a time.
class Reader {
 public:
  // `file` outlives the reader.
  static Result<Reader> Open(std::string_view file);

  [[nodiscard]] const Header& header() const { return header_; }
  // A file cut off exactly between two blocks looks whole: only a size or a count recorded elsewhere can tell.
  Status ForEach(const std::function<Status(Value& record)>& visit, Arrays arrays = Arrays::kKeep) const;

  // A file that is not held whole is opened from its first bytes, and then read a block at a time with these three.
  // This is how many of the bytes given to Open lie behind the header.
  [[nodiscard]] std::size_t bytes_behind_header() const { return blocks_.size(); }
  // Whether `bytes` starts with a whole block.
  static bool HoldsBlock(std::string_view bytes);
  // Consumes one block from the front of `blocks`.
  Status ReadBlock(std::string_view& blocks, const std::function<Status(Value& record)>& visit,
                   Arrays arrays = Arrays::kKeep) const;

 private:
  Reader(Header header, std::string_view marker, std::string_view blocks)
      : header_(std::move(header)), marker_(marker), blocks_(blocks) {}

  Header header_;
  std::string marker_;
  std::string_view blocks_;
};

// Builds a file in memory. The same header and records give the same bytes.
class Writer {
 public:
  static Result<Writer> Create(const Header& header);

  // After a failure the writer is of no further use.
  Status Append(const Value& record);
  Status AppendJson(const Json& record);  // as ValueFromJson reads it
  Result<std::string> Finish();

 private:
  Writer(Schema schema, const Codec& codec) : schema_(std::move(schema)), codec_(&codec) {}
  Status EndBlock();

  Schema schema_;
  const Codec* codec_;
  std::string marker_;
  std::string file_;
  std::string block_;
  std::int64_t block_records_ = 0;
};

// Whole files, for small ones.
Result<std::vector<Value>> ReadAll(std::string_view file);
Result<std::string> WriteAll(const Header& header, std::span<const Json> records);

}  // namespace lakehand::avro

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/result.h"

namespace lakehand {

// A Scratch holds the bytes that one round of tasks leaves for a later one. They last as long as this object. It is
// thread-safe.
class Scratch {
 public:
  virtual ~Scratch() = default;
  // Stores `bytes` and returns a new name, by which any task of the job can read them.
  virtual Result<std::string> Save(std::string bytes) = 0;
  // Fills `out` from the bytes that were saved as `name`, starting at `offset`.
  virtual Status Read(const std::string& name, std::int64_t offset, std::span<char> out) = 0;

  struct Range {
    const std::string& name;
    std::int64_t offset;
    std::span<char> out;
  };
  // Reads every range. An implementation whose reads are requests to a service makes them in parallel.
  virtual Status ReadMany(std::span<const Range> ranges) {
    for (const Range& range : ranges) LH_TRY(Read(range.name, range.offset, range.out));
    return {};
  }
};

// Returns scratch for the tasks of this process. It keeps up to `memory_bytes` in memory, and the rest in nameless
// files in `spill_folder`.
std::unique_ptr<Scratch> MakeSpillingScratch(std::int64_t memory_bytes, std::string spill_folder);

}  // namespace lakehand

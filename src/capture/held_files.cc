#include "capture/held_files.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

namespace lakehand::capture {
namespace {

std::int64_t HeldBytesOf(const changes::CapturedRows& rows) {
  // In a batch of a few rows, the arrays themselves take more than their values.
  constexpr std::int64_t kBytesOfAnArray = 512;
  std::int64_t bytes = SizeInMemory(rows.rows) + (kBytesOfAnArray * (rows.rows->num_columns() + 1));
  for (const ArrayPtr& marker : {rows.times, rows.positions, rows.unchanged}) {
    if (marker) bytes += SizeInMemory(marker) + kBytesOfAnArray;
  }
  return bytes + std::ssize(rows.ops);
}

}  // namespace

std::vector<HeldFile> HeldFiles::Add(const RulesPtr& table, changes::CapturedRows rows) {
  constexpr std::int64_t kFileBytes = 32 << 20;
  std::vector<HeldFile> full;
  const auto earlier = files_.find(table->name);
  if (earlier != files_.end() && !changes::FitInOneFile(earlier->second.batches.front(), rows)) {
    full.push_back(Take(earlier));
  }
  const auto own = files_.try_emplace(table->name, HeldFile{.table = table}).first;
  const std::int64_t bytes = HeldBytesOf(rows);
  own->second.batches.push_back(std::move(rows));
  own->second.held_bytes += bytes;
  held_bytes_ += bytes;
  if (own->second.held_bytes >= std::min(kFileBytes, most_bytes_ / 2)) full.push_back(Take(own));
  const auto bytes_of = [](const Files::value_type& file) { return file.second.held_bytes; };
  while (held_bytes_ > most_bytes_) full.push_back(Take(std::ranges::max_element(files_, {}, bytes_of)));
  return full;
}

std::vector<HeldFile> HeldFiles::TakeAll() {
  std::vector<HeldFile> all;
  while (!files_.empty()) all.push_back(Take(files_.begin()));
  return all;
}

void HeldFiles::Drop(const std::string& table) {
  if (const auto file = files_.find(table); file != files_.end()) Take(file);
}

HeldFile HeldFiles::Take(Files::iterator file) {
  HeldFile taken = std::move(file->second);
  files_.erase(file);
  held_bytes_ -= taken.held_bytes;
  return taken;
}

}  // namespace lakehand::capture

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "jobs/executor.h"
#include "merge/shuffle.h"

namespace lakehand::cdc {

// Passes the entries of `parts` to `visit` key by key, in source order (merge::SourceRank), and each key to `end_key`
// after its last entry. Both last only for the call. If the entries outgrow the task's memory, as those of one key may,
// they are sorted on disk.
//
// A change with an unanchored position (changes::IsUnanchoredPosition) may be newer than a snapshot's row and yet have
// a lower order. If it arrived after that row, the row's order and position are lowered so that the change wins.
Status VisitInSourceOrder(const jobs::TaskContext& context, std::span<const merge::BlockPart> parts,
                          std::span<const std::uint32_t> run_of_split,
                          const std::function<Status(const merge::KeyEntry&)>& visit,
                          const std::function<Status(std::string_view key)>& end_key);

}  // namespace lakehand::cdc

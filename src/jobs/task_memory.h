#pragma once

#include <cstdint>

#include "base/env.h"

// These functions share out --memory: an eighth holds scratch, and three quarters go to the computing tasks that are
// under way. The last eighth is left for lists of files, and for freed memory that the allocator keeps.

namespace lakehand::jobs {

std::int64_t ScratchBytes(const Env& env);

// Returns how many computing tasks may be under way at once. There is one for each thread and, where memory allows, up
// to three more for each thread that wait for storage meanwhile.
int TasksInFlight(const Env& env);

// Returns the memory that one computing task may use.
std::int64_t TaskBytes(const Env& env);

}  // namespace lakehand::jobs

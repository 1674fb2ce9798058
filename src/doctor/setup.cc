#include "doctor/setup.h"

namespace lakehand::doctor {

std::string WithWildcards(std::string text) {
  for (std::size_t at = text.find(capture::kAnyTable); at != std::string::npos; at = text.find(capture::kAnyTable, at))
    text.replace(at, capture::kAnyTable.size(), "*");
  return text;
}

}  // namespace lakehand::doctor

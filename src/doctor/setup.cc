#include "doctor/setup.h"

namespace lakehand::doctor {

std::string WithWildcards(std::string text) {
  for (std::size_t at = text.find(kAnyName); at != std::string::npos; at = text.find(kAnyName, at))
    text.replace(at, kAnyName.size(), "*");
  return text;
}

}  // namespace lakehand::doctor

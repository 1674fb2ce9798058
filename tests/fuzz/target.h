#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "rows/batches.h"

namespace lakehand::fuzz {

using Seeds = std::vector<std::string>;

// `run` may refuse its input. A finding is a crash, an exception, a failed LH_CHECK, a leak, or too much time or
// memory.
struct Target {
  std::string_view name;
  Seeds (*seeds)();
  Status (*run)(std::string_view input);
};

std::vector<Target> ChangeTargets();
std::vector<Target> HudiTargets();
std::vector<Target> IcebergTargets();
std::vector<Target> KafkaTargets();
std::vector<Target> KeyTargets();
std::vector<Target> MaintainTargets();
std::vector<Target> ParquetTargets();
std::vector<Target> PostgresTargets();
std::vector<Target> ScanTargets();
std::vector<Target> SettingTargets();
std::vector<Target> ThriftTargets();

// For steps that cannot fail.
template <typename T>
T Sure(Result<T> result) {
  if (!result) Crash(result.error().message);
  return *std::move(result);
}

// For a step whose refusal must not keep the next one from running.
template <typename T>
void Attempt(const Result<T>& /*result*/) {}

// Takes the first byte of the input, which picks among a target's settings.
inline unsigned TakeChoice(std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return choice;
}

inline std::string WithChoice(unsigned choice, std::string_view input) {
  return std::string(1, static_cast<char>(choice)).append(input);
}

std::string Gzip(std::string_view text);
// The pages are not compressed, so that a mutation reaches their values.
std::string AsParquet(const BatchPtr& rows);
std::string AsOrc(const BatchPtr& rows, bool is_compressed = false);

}  // namespace lakehand::fuzz

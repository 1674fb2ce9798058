#include "report/jobs/doctor.h"

#include "base/text.h"
#include "report/tally.h"

namespace lakehand::report {

Report DescribeChecks(std::span<const doctor::Check> checks, const Style& style) {
  constexpr std::array<std::pair<const char*, Tone>, 3> kHealths{
      {{"ok", Tone::kGood}, {"warning", Tone::kWarning}, {"failed", Tone::kBad}}};
  Report report;
  report.json["checks"] = Json::array();
  Tally tally;
  for (const doctor::Check& check : checks) {
    const auto [word, tone] = kHealths.at(std::to_underlying(check.health));
    tally.Add(word);
    if (check.health == doctor::Health::kFailed) report.outcome = Outcome::kDrift;
    report.json["checks"].push_back({{"kind", check.kind},
                                     {"subject", check.subject},
                                     {"status", word},
                                     {"detail", check.detail},
                                     {"hint", NullIfEmpty(check.hint)}});
    const std::string line =
        check.detail.starts_with(check.subject) ? check.detail : fmt::format("{}: {}", check.subject, check.detail);
    report.text +=
        fmt::format("{} {:<13}  {}\n", Paint(style, tone, fmt::format("{:<8}", word)), check.kind, Printable(line));
    for (const std::string_view hint : Split(check.hint, '\n'))
      report.text += fmt::format("{:24}{}\n", "", Paint(style, Tone::kStrong, hint));
  }
  report.text += fmt::format("{}: {}.\n", Counted(std::ssize(checks), "check"), tally.Text());
  return report;
}

Report DescribePolicies(const doctor::Policies& policies) {
  Report report{.text = policies.own.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n'};
  report.json = {{"policy", policies.own}, {"role_policies", policies.roles}, {"notes", policies.notes}};
  return report;
}

}  // namespace lakehand::report

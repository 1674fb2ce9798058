#include "rows/arrow_result.h"

namespace lakehand {
namespace {

struct OurError final : arrow::StatusDetail {
  explicit OurError(Error ours) : error(std::move(ours)) {}
  [[nodiscard]] const char* type_id() const override { return "lakehand::Error"; }
  [[nodiscard]] std::string ToString() const override { return error.message; }

  Error error;
};

}  // namespace

Error FromArrow(const arrow::Status& status) {
  if (const auto* ours = dynamic_cast<const OurError*>(status.detail().get())) return ours->error;
  ErrorKind kind = ErrorKind::kFailed;
  if (status.IsInvalid() || status.IsIOError() || status.IsSerializationError()) kind = ErrorKind::kCorrupt;
  if (status.IsNotImplemented()) kind = ErrorKind::kUnsupported;
  return {kind, status.message(), {}};
}

arrow::Status ToArrow(const Error& error) {
  return {arrow::StatusCode::IOError, error.message, std::make_shared<OurError>(error)};
}

}  // namespace lakehand

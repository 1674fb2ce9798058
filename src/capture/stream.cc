#include "capture/stream.h"

#include <utility>

namespace lakehand::capture {
namespace {

Result<std::vector<std::string>> BeginAndCapture(Stream& stream, Recorder& recorder, const CaptureOptions& options) {
  LH_TRY(recorder.Begin());
  return stream.Capture(recorder, options);
}

}  // namespace

Result<CaptureResult> RunCapture(const Env& env, Stream& stream, Recorder& recorder, const CaptureOptions& options) {
  constexpr int kMostRetries = 2;
  Result<std::vector<std::string>> loaded = BeginAndCapture(stream, recorder, options);
  for (int retry = 0; retry < kMostRetries && loaded.Is(ErrorKind::kTransient); ++retry) {
    env.events.Trace(fmt::format("capturing again from the checkpoint: {}", loaded.error().message));
    // The first retry does not wait, since a server drops a connection that has been idle.
    LH_TRY(retry == 0 ? env.cancellation.Check() : env.Wait(std::chrono::seconds(retry)));
    loaded = BeginAndCapture(stream, recorder, options);
  }
  if (!loaded) return loaded.error();
  const std::shared_ptr<const Checkpoint> checkpoint = recorder.committed();
  return CaptureResult{.recorded = recorder.TakeRecorded(),
                       .loaded = *std::move(loaded),
                       .checkpoint = checkpoint->number,
                       .position = checkpoint->position};
}

}  // namespace lakehand::capture

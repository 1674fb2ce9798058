#pragma once

#include <span>

#include "capture/kafka/decode_attempt.h"

namespace lakehand::kafka {

// Returns whether the settings have the message skipped that `attempt` has just refused with `error`.
bool SkipsBadMessage(const TopicSettings& settings, const DecodeAttempt& attempt, const Error& error);
// Returns the error with which that message stops its topic otherwise.
Error StopAtBadMessage(const TopicSettings& settings, const DecodeAttempt& attempt, const Message& message,
                       const Error& error);

// Writes the messages beside their tables' files, and counts them there. The recorder has the tables of `state`.
Status SetBadMessagesAside(const Env& env, const TopicSettings& settings, const DecoderState& state,
                           std::span<const BadMessage> messages, capture::Recorder& recorder);

}  // namespace lakehand::kafka

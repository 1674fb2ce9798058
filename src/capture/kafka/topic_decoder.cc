#include "capture/kafka/topic_decoder.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "capture/kafka/bad_messages.h"
#include "changes/names.h"

namespace lakehand::kafka {

class TopicDecoder::Impl {
 public:
  Impl(const Env& env, TopicSettings settings, DecoderState state)
      : env_(env), settings_(std::move(settings)), state_(std::move(state)) {}

  Result<Taken> Take(std::span<const Message> messages, capture::Recorder& recorder) {
    Taken all;
    while (all.count < messages.size() && !all.stop) {
      const Taken some = LH_TRY(TakeSome(messages.subspan(all.count), recorder));
      all.count += some.count;
      all.stop = some.stop;
    }
    return all;
  }

  [[nodiscard]] Json Save() const { return SaveDecoderState(state_); }

 private:
  // A Choice says which messages the next attempt gets: the first `taken.count`, but for the bad ones.
  struct Choice {
    Taken taken;
    std::map<std::size_t, BadMessage> bad;
  };

  // One attempt finds all the messages that cannot be decoded, and the next all those that an ingest would refuse.
  Result<Taken> TakeSome(std::span<const Message> messages, capture::Recorder& recorder) {
    Choice choice;
    choice.taken.count = messages.size();
    while (true) {
      LH_TRY(env_.cancellation.Check());
      DecodeAttempt attempt(settings_, recorder.next(), state_, messages);
      if (!LH_TRY(Try(attempt, messages, choice))) continue;
      Result<DecodedMessages> decoded = attempt.Finish();
      if (!decoded) return Taken{.stop = decoded.error().In("topic " + settings_.topic).Permanent()};
      if (!decoded->refused.empty()) {
        LeaveOut(decoded->refused, attempt, choice);
        continue;
      }
      LH_TRY(Deliver(*std::move(decoded), recorder));
      std::vector<BadMessage> skipped;
      for (const auto& [index, bad] : choice.bad) {
        if (index < choice.taken.count) skipped.push_back(bad);
      }
      LH_TRY(SetBadMessagesAside(env_, settings_, state_, skipped, recorder));
      WarnIfNothingIsWanted(attempt.unwanted());
      WarnOfNewSnapshot();
      if (choice.taken.count > 0) WarnOfNewKey(messages[choice.taken.count - 1]);
      return choice.taken;
    }
  }

  // Returns whether the attempt has met no bad message.
  Result<bool> Try(DecodeAttempt& attempt, std::span<const Message> messages, Choice& choice) const {
    // Rows that each lack most of many columns take far more room than their messages.
    const std::int64_t most_held_bytes = std::max<std::int64_t>(env_.limits.memory_bytes / 16, 1);
    bool is_clean = true;
    for (std::size_t index = 0; index < choice.taken.count; ++index) {
      if (attempt.held_bytes() >= most_held_bytes) {
        choice.taken = Taken{.count = index};
        break;
      }
      if (choice.bad.contains(index)) continue;
      const Status added = attempt.Add(index);
      if (added) continue;
      if (!ConcernsMessage(added.error())) return added.error();
      is_clean = false;
      if (SkipsBadMessage(settings_, attempt, added.error())) {
        const DecodedTable* table = attempt.last_table();
        choice.bad.emplace(index,
                           BadMessage{messages[index], added.error(), table == nullptr ? nullptr : table->rules});
      } else {
        choice.taken = Taken{index, StopAtBadMessage(settings_, attempt, messages[index], added.error())};
      }
    }
    return is_clean;
  }

  void LeaveOut(const std::map<std::size_t, BadMessage>& refused, const DecodeAttempt& attempt, Choice& choice) const {
    for (const auto& [index, bad] : refused) {
      if (!bad.table->skips_bad_messages) {
        choice.taken = Taken{index, StopAtBadMessage(settings_, attempt, bad.message, bad.error)};
        return;
      }
      choice.bad.emplace(index, bad);
    }
  }

  Status Deliver(DecodedMessages decoded, capture::Recorder& recorder) {
    state_ = std::move(decoded.state);
    for (auto& [name, batches] : decoded.rows) {
      const DecodedTable& table = state_.tables.at(name);
      recorder.next().FindOrAdd(table.source).source = table.source;
      for (changes::CapturedRows& batch : batches) LH_TRY(recorder.Add(table.rules, std::move(batch)));
    }
    return {};
  }

  void WarnIfNothingIsWanted(const std::set<std::string>& unwanted) const {
    if (!state_.tables.empty() || unwanted.empty()) return;
    env_.events.Warn(fmt::format("topic {}: source.table matches no message so far. Those of {} were passed over",
                                 settings_.topic, fmt::join(unwanted, ", ")));
  }

  void WarnOfNewSnapshot() {
    if (!std::exchange(state_.order.met_new_snapshot, false)) return;
    env_.events.Warn(fmt::format(
        "topic {} has a new snapshot of its table, or an incremental one. Its messages have no log position, so it is "
        "merged in, and rows that were deleted while the connector was down stay",
        settings_.topic));
  }

  // A new key stays, so it is enough to look at one message of many.
  void WarnOfNewKey(const Message& message) const {
    if (state_.tables.size() != 1) return;
    const DecodedTable& table = state_.tables.begin()->second;
    if (!table.rules || table.source.key.empty()) return;
    const changes::Source& source = table.rules->source;
    const auto is_table_key = [&](const std::vector<std::string>& names) {
      return names.size() == source.key.size() && std::ranges::all_of(names, [&](const std::string& name) {
               return changes::HasName(source.key, changes::Renamed(name, source), source);
             });
    };
    if (!is_table_key(table.source.key)) return;
    PayloadReader reader(settings_.find_schema, settings_.format);
    const std::vector<std::string> names = ColumnsOfKey(reader.ReadKey(message).value_or(Payload()));
    if (names.empty() || is_table_key(names)) return;
    env_.events.Warn(fmt::format(
        "topic {}: the messages' key is now ({}), but rows of {} are still told apart by ({}). A table's key cannot "
        "change, so capture a new snapshot into a new pipeline, with `key` set",
        settings_.topic, fmt::join(names, ", "), table.source.name(), fmt::join(source.key, ", ")));
  }

  const Env& env_;
  TopicSettings settings_;
  DecoderState state_;
};

TopicDecoder::TopicDecoder(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
TopicDecoder::~TopicDecoder() = default;

Result<std::unique_ptr<TopicDecoder>> TopicDecoder::Create(const Env& env, TopicSettings settings, const Json& saved) {
  DecoderState state = LH_TRY(RestoreDecoderState(saved).In("the checkpoint of topic " + settings.topic));
  return std::unique_ptr<TopicDecoder>(
      new TopicDecoder(std::make_unique<Impl>(env, std::move(settings), std::move(state))));
}

Result<Taken> TopicDecoder::Take(std::span<const Message> messages, capture::Recorder& recorder) {
  return impl_->Take(messages, recorder);
}

Json TopicDecoder::Save() const { return impl_->Save(); }

}  // namespace lakehand::kafka

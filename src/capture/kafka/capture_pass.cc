#include "capture/kafka/capture_pass.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "base/text.h"
#include "capture/kafka/progress.h"
#include "capture/kafka/properties.h"
#include "capture/kafka/topic_reader.h"
#include "capture/kafka/topic_tables.h"

namespace lakehand::kafka {
namespace {

bool AnyNameMatches(const std::vector<std::string>& globs, const std::vector<std::string>& names) {
  const capture::Selection selection{.included = globs};
  return std::ranges::any_of(names, [&](const std::string& name) { return selection.Has(name); });
}

// `tables` are the names of all the topic's tables.
Error OutdatedHashesError(const std::string& pipeline, const std::string& table, const std::string& topic,
                          std::vector<std::string> tables) {
  for (std::string& name : tables) name = ShellWord(fmt::format("{}/{}", pipeline, name));
  return Fail(ErrorKind::kFailed, "{}/{} was captured with another source.hash-key, or with more hashed columns",
              pipeline, table)
      .WithHint(fmt::format(
          "Put the setting back, or run `lakehand cdc reload {}`, which replaces the rows with those that the topic {} "
          "has. If it no longer has every row, first have the producer send them all again.",
          fmt::join(tables, " "), topic))
      .Permanent();
}

// A CapturePass finds each stop anew, so none outlasts its cause.
class CapturePass {
 public:
  CapturePass(Subscription& subscription, Client& client, capture::Recorder& recorder,
              const capture::CaptureOptions& options)
      : subscription_(subscription),
        settings_(subscription.settings),
        client_(client),
        recorder_(recorder),
        options_(options) {}

  Result<std::vector<std::string>> Run() {
    progress_ = LH_TRY(ReadProgress(recorder_.next()));
    const std::vector<Topic> topics = LH_TRY(SurveyTopics(client_, settings_.topics));
    WarnOfMissingTopics(topics);
    ClearTopicStops(recorder_.next());
    for (const Topic& topic : topics) LH_TRY(Plan(topic));
    LH_TRY(ReadTopics(client_, reads_, [this] { return BetweenBatches(); }));
    for (const TopicRead& read : reads_) Finish(read);
    for (const auto& [topic, error] : stops_) StopTopicTables(recorder_.next(), topic, error);
    LH_TRY(Commit());
    return reloaded_;
  }

 private:
  void WarnOfMissingTopics(const std::vector<Topic>& topics) const {
    if (topics.empty()) Warn("no topic matches source.topics, among those that this user may describe");
    for (const auto& entry : progress_) {
      const std::string& name = entry.first;
      if (!settings_.topics.Has(name) || std::ranges::binary_search(topics, name, {}, &Topic::name)) continue;
      Warn(fmt::format(
          "the topic {} is gone, or this user may not describe it. Its tables stay as they are. If that is meant, name "
          "it in source.exclude-tables",
          name));
    }
  }

  // Gives the topic a stop, or a read, or nothing if it has no new message.
  Status Plan(const Topic& topic) {
    std::optional<Error> stop = topic.error;
    if (const std::vector<std::string> outdated = TablesWithOutdatedHashes(topic.name); !stop && !outdated.empty()) {
      // Reading the topic again replaces the rows of all its tables, so the reload must name each.
      const std::vector<std::string> names = TableNamesOf(recorder_.next(), topic.name);
      const capture::Selection reloaded{.included = options_.reload};
      if (std::ranges::all_of(names, [&](const std::string& name) { return reloaded.Has(name); })) {
        LH_TRY(StartAgain(topic.name));
      } else {
        stop = OutdatedHashesError(settings_.pipeline, outdated.front(), topic.name, names);
      }
    }
    if (!stop) stop = Follow(topic);
    if (stop) {
      stops_.emplace(topic.name, *std::move(stop));
    } else {
      PlanRead(topic);
    }
    return {};
  }

  void PlanRead(const Topic& topic) {
    followed_.insert(topic.name);
    const Offsets& next = progress_.at(topic.name).next;
    Offsets until = next;
    std::ranges::copy(topic.end, until.begin());
    const auto stuck = subscription_.stuck.find(topic.name);
    if (stuck != subscription_.stuck.end() && stuck->second.next == next &&
        client_.env().clock.Now() < stuck->second.until) {
      stops_.emplace(topic.name, stuck->second.error);
    } else if (until != next) {
      const auto take = [this, name = topic.name](std::span<const Message> messages) { return Decode(name, messages); };
      reads_.push_back({.topic = topic.name, .next = next, .until = std::move(until), .take = take});
    }
  }

  std::vector<std::string> TablesWithOutdatedHashes(const std::string& topic) {
    std::vector<std::string> names;
    const capture::Selection selected = subscription_.SettingsOf(topic).dms_tables;
    for (const capture::CapturedTable& table : recorder_.next().tables) {
      if (settings_.format == changes::Format::kDms && !selected.Has(table.source.name())) continue;
      if (table.source.topic == topic && HasOutdatedHashes(table, settings_.find_rules))
        names.push_back(table.source.name());
    }
    return names;
  }

  // One commit discards the files of all the topic's tables, and forgets its offsets.
  Status StartAgain(const std::string& topic) {
    const std::vector<std::string> names = TableNamesOf(recorder_.next(), topic);
    for (const std::string& name : names) recorder_.next().Find(name)->state = Json();
    progress_.erase(topic);
    subscription_.stuck.erase(topic);
    StoreProgress(progress_, recorder_.next());
    LH_TRY(recorder_.Discard(names));
    reloaded_.insert(reloaded_.end(), names.begin(), names.end());
    return {};
  }

  // Brings the topic's progress in step with its partitions, or returns its stop.
  std::optional<Error> Follow(const Topic& topic) {
    const bool is_new = !progress_.contains(topic.name);
    TopicProgress& progress = progress_[topic.name];
    if (is_new && std::ranges::max(topic.first) > 0) {
      Warn(fmt::format(
          "the topic {} no longer has its first messages, so rows that have not changed since are missing. To get "
          "them, have the producer send every row again",
          topic.name));
    }
    if (!is_new) {
      progress.was_truncated = progress.was_truncated || IsTruncated(progress, topic);
      const std::vector<std::string> names = TableNamesOf(*recorder_.committed(), topic.name);
      std::optional<Error> gap = FindGap(progress, topic, settings_.pipeline + "/" + names.front());
      if (gap && !AnyNameMatches(options_.skip_gap, names)) return gap;
      if (gap) Warn(gap->message + ". The gap is skipped: have the producer send every row again");
    }
    progress = Following(progress, topic);
    return std::nullopt;
  }

  Result<Taken> Decode(const std::string& topic, std::span<const Message> messages) {
    std::unique_ptr<TopicDecoder>& decoder = decoders_[topic];
    if (!decoder)
      decoder =
          LH_TRY(TopicDecoder::Create(client_.env(), subscription_.SettingsOf(topic), progress_.at(topic).decoder));
    Result<Taken> taken = decoder->Take(messages, recorder_);
    if (taken && taken->stop) with_bad_message_.insert(topic);
    return taken;
  }

  Status BetweenBatches() {
    const bool is_due = recorder_.is_due();
    for (const TopicRead& read : reads_) {
      // A decoder that is done gives up its memory at once.
      const bool is_done = read.stop || read.next == read.until;
      if (is_due || is_done) NoteProgress(read);
      if (is_done) decoders_.erase(read.topic);
    }
    return is_due ? Commit() : Status();
  }

  void NoteProgress(const TopicRead& read) {
    TopicProgress& progress = progress_.at(read.topic);
    progress.next = read.next;
    const auto decoder = decoders_.find(read.topic);
    if (decoder == decoders_.end()) return;
    progress.decoder = decoder->second->Save();
    for (capture::CapturedTable& table : recorder_.next().tables) {
      if (table.source.topic == read.topic) NoteTableHashing(table, settings_.find_rules);
    }
  }

  void Finish(const TopicRead& read) {
    NoteProgress(read);
    decoders_.erase(read.topic);
    if (!read.stop) return;
    stops_.emplace(read.topic, *read.stop);
    if (with_bad_message_.contains(read.topic)) {
      const Time until = client_.env().clock.Now() + std::chrono::minutes(5);
      subscription_.stuck[read.topic] = {.next = read.next, .error = *read.stop, .until = until};
    } else {
      followed_.erase(read.topic);
    }
  }

  Status Commit() {
    StoreProgress(progress_, recorder_.next());
    LH_TRY(recorder_.Commit());
    return TellGroup();
  }

  Status TellGroup() {
    std::map<std::string, Offsets> moved;
    for (const std::string& topic : followed_) {
      const Offsets& next = progress_.at(topic).next;
      if (std::exchange(subscription_.group_offsets[topic], next) != next) moved[topic] = next;
    }
    if (moved.empty()) return {};
    Status told = CommitGroupOffsets(client_, GroupOf(settings_), moved);
    if (told || told.Is(ErrorKind::kInterrupted)) return told;
    if (std::exchange(subscription_.has_warned_of_group, true)) return {};
    Warn(fmt::format(
        "cannot store offsets in the group {}, which only dashboards read. Grant Read on it, or set group.id in "
        "source.properties to a group without members. {}",
        GroupOf(settings_), told.error().message));
    return {};
  }

  void Warn(const std::string& message) const {
    client_.env().events.Warn(fmt::format("{}: {}", settings_.pipeline, message));
  }

  Subscription& subscription_;
  const Settings& settings_;
  Client& client_;
  capture::Recorder& recorder_;
  const capture::CaptureOptions& options_;

  ProgressByTopic progress_;
  std::vector<TopicRead> reads_;
  std::map<std::string, std::unique_ptr<TopicDecoder>> decoders_;
  std::map<std::string, Error> stops_;
  std::set<std::string> followed_;  // These topics have offsets that hold on the brokers.
  std::set<std::string> with_bad_message_;
  std::vector<std::string> reloaded_;
};

}  // namespace

TopicSettings Subscription::SettingsOf(const std::string& topic) {
  TopicSettings result{.topic = topic, .format = settings.format, .find_rules = settings.find_rules};
  result.dms_tables.excluded = settings.topics.excluded;
  // A copy of the finder might not share what it has fetched.
  if (find_schema) result.find_schema = std::ref(find_schema);
  return result;
}

Result<std::vector<std::string>> CaptureTopics(Subscription& subscription, Client& client, capture::Recorder& recorder,
                                               const capture::CaptureOptions& options) {
  return CapturePass(subscription, client, recorder, options).Run();
}

}  // namespace lakehand::kafka

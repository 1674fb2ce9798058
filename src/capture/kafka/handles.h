#pragma once

#include <memory>

#include <librdkafka/rdkafka.h>

namespace lakehand::kafka {

template <typename T, void (*kDestroy)(T*)>
struct HandleDeleter {
  void operator()(T* handle) const { kDestroy(handle); }
};

// A Handle owns one of librdkafka's objects. Whatever a client has made must be destroyed before that client.
template <typename T, void (*kDestroy)(T*)>
using Handle = std::unique_ptr<T, HandleDeleter<T, kDestroy>>;

using ConfHandle = Handle<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using EventHandle = Handle<rd_kafka_event_t, rd_kafka_event_destroy>;
using MessageHandle = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;
using QueueHandle = Handle<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using FailureHandle = Handle<rd_kafka_error_t, rd_kafka_error_destroy>;
using PartitionsHandle = Handle<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

inline PartitionsHandle NoPartitions() { return PartitionsHandle(rd_kafka_topic_partition_list_new(0)); }

}  // namespace lakehand::kafka

// Usage events through an MQTT 3.1.1 broker: bursts, consumers that do not keep up, and links that
// break with messages in flight. An event's payload starts with its number.
#include <map>
#include <set>

#include "kit.h"

namespace {

enum PacketType {
  kConnect = 1,
  kPublish = 3,
  kAcknowledge,
  kReceived,
  kRelease,
  kComplete,
  kSubscribe,
  kUnsubscribe = 10,
  kPing = 12,
  kPong,
};

// As in etc/mosquitto.conf.
constexpr size_t kQueueLimit = 16;
constexpr int64_t kDrainBoundMs = 5000;

struct Packet {
  int type = 0;  ///< 0 if the broker hung up.
  int flags = 0;
  std::string body;
};

struct Event {
  std::string topic;
  std::string payload;
  int qos;
};

struct Delivery {
  std::string packet_id;
  size_t event;
  int qos;
};

/// Has a session that outlasts its connections.
struct Consumer {
  const char* name;
  const char* filter;
  char qos;
  kit::Stream link{"broker"};
  bool is_subscribed = false;
  std::vector<Delivery> held = {};        ///< Received on this link, and not yet acknowledged.
  std::set<std::string> unreleased = {};  ///< Packet ids under which a repeat is no new delivery.
  /// Events that the broker took for it, and whether there was certainly room for each.
  std::map<size_t, bool> backlog = {};
  std::set<size_t> addressed = {};
  std::set<size_t> seen = {};
  size_t latest[3] = {};  ///< By the event's QoS, within which order is promised.
};

const kit::Choice kConsumers("consumer", "billing audit");
const kit::Choice kTopics("topic",
                          "usage/vm1/cpu usage/vm2/cpu usage/vm1/disk usage//cpu usage other");
const kit::Choice kSizes("padding", "0 100 20000");

kit::Stream producer("broker");
Consumer consumers[] = {{"billing", "usage/#", 2}, {"audit", "usage/+/cpu", 1}};
std::vector<Event> events;

Consumer& consumer(const std::string& name) { return consumers[name == "billing" ? 0 : 1]; }

bool wants(const Consumer& reader, const std::string& topic) {
  return reader.is_subscribed && topic.starts_with("usage") &&
         (reader.qos == 2 || topic.ends_with("/cpu"));
}

std::string two_bytes(size_t value) {
  return {static_cast<char>(value >> 8), static_cast<char>(value)};
}
std::string with_length(const std::string& text) { return two_bytes(text.size()) + text; }

std::string encode(PacketType type, int flags, const std::string& body = "") {
  std::string packet(1, static_cast<char>(type << 4 | flags));
  size_t size = body.size();
  for (; size >= 128; size >>= 7) packet += static_cast<char>(size | 128);
  return packet + static_cast<char>(size) + body;
}

Packet receive(kit::Stream& link) {
  const auto next_byte = [&] { return static_cast<uint8_t>(link.read(1)[0]); };
  const uint8_t first = next_byte();
  size_t size = 0;
  for (int shift = 0, byte = 128; byte >= 128 && shift < 28; shift += 7) {
    byte = next_byte();
    size |= (byte & 127) << shift;
  }
  KIT_CHECK("stays-connected", link.is_open(),
            "the broker hung up on a client that kept the rules");
  return {first >> 4, first & 15, link.read(size)};
}

void connect(kit::Stream& link, const std::string& name) {
  link.send(encode(kConnect, 0,
                   with_length("MQTT") + two_bytes(0x0400) + two_bytes(3600) + with_length(name)));
  receive(link);
}

void judge_delivery(Consumer& reader, const Packet& packet) {
  const std::string& body = packet.body;
  const size_t topic_end = 2 + static_cast<uint8_t>(body.at(1));
  const std::string payload = body.substr(topic_end + 2);
  const size_t number = strtoul(payload.c_str(), nullptr, 10);
  const Delivery delivery{body.substr(topic_end, 2), number, packet.flags >> 1 & 3};
  KIT_CHECK("only-what-was-sent",
            reader.addressed.contains(number) && payload == events[number].payload &&
                body.starts_with(with_length(events[number].topic)),
            "%s got an event %zu that was not sent to it", reader.name, number);
  reader.held.push_back(delivery);
  if (delivery.qos == 2 && !reader.unreleased.insert(delivery.packet_id).second) return;
  const bool is_first = reader.seen.insert(number).second;
  kit::feature(kit::format("%s %d %d", reader.name, packet.flags, is_first));
  KIT_CHECK("exactly-once", is_first || delivery.qos < 2, "%s got event %zu twice", reader.name,
            number);
  if (!is_first) return;
  size_t& latest = reader.latest[events.at(number).qos];
  KIT_CHECK("in-order", number >= latest, "%s got event %zu after %zu", reader.name, number,
            latest);
  latest = number;
}

/// Sends `packets`, and reads until the broker has dealt with them.
void exchange(Consumer& reader, const std::string& packets) {
  reader.link.send(packets + encode(kPing, 0));
  std::string answers;
  for (Packet packet; (packet = receive(reader.link)).type != kPong && packet.type != 0;) {
    if (packet.type == kPublish) judge_delivery(reader, packet);
    if (packet.type != kRelease) continue;
    reader.unreleased.erase(packet.body);
    answers += encode(kComplete, 0, packet.body);
  }
  if (!answers.empty()) exchange(reader, answers);
}

void join(Consumer& reader) {
  if (!reader.link.is_open()) connect(reader.link, reader.name);
  exchange(reader, "");
}

void take(Consumer& reader, size_t count) {
  join(reader);
  for (; count > 0 && !reader.held.empty(); --count) {
    const Delivery delivery = reader.held.front();
    reader.held.erase(reader.held.begin());
    exchange(reader, encode(delivery.qos == 2 ? kReceived : kAcknowledge, 0, delivery.packet_id));
    reader.backlog.erase(delivery.event);
  }
}

void subscribe(Consumer& reader, bool wanted) {
  join(reader);
  const std::string body = two_bytes(1) + with_length(reader.filter);
  exchange(reader,
           wanted ? encode(kSubscribe, 2, body + reader.qos) : encode(kUnsubscribe, 2, body));
  reader.is_subscribed = wanted;
}

std::string new_event(const std::string& topic, int qos, size_t padding) {
  const size_t number = events.size();
  events.push_back({topic, std::to_string(number) + std::string(padding, '.'), qos});
  for (Consumer& reader : consumers) {
    if (!wants(reader, topic)) continue;
    reader.addressed.insert(number);
    const bool has_room = reader.backlog.size() < kQueueLimit;
    reader.backlog[number] = has_room;
  }
  return encode(kPublish, qos << 1,
                with_length(topic) + two_bytes(number + 1) + events.back().payload);
}

/// The first event that the broker had room for and has not delivered.
const size_t* first_owed(const Consumer& reader) {
  for (const auto& [number, had_room] : reader.backlog) {
    if (had_room && !reader.seen.contains(number)) return &number;
  }
  return nullptr;
}

const kit::Setup kConnectAll("", [] {
  connect(producer, "producer");
  for (Consumer& reader : consumers) subscribe(reader, true);
});

const kit::Operation kBurst("", "burst <topic> <1..24> <padding>", [](const kit::Step& step) {
  std::string packets;
  for (int64_t i = 0; i < step.number(1); ++i) packets += new_event(step[0], 1, step.number(2));
  producer.send(packets);
  for (int64_t i = 0; i < step.number(1); ++i) receive(producer);
});

/// An event at QoS 2, from a producer that sends it this many times before it releases it.
/// Mosquitto takes a third time for abuse, and hangs up.
const kit::Operation kPublishOnce("", "publish-once <topic> <1..2>", [](const kit::Step& step) {
  std::string packet = new_event(step[0], 2, 0);
  std::string packet_id;
  for (int64_t i = 0; i < step.number(1); ++i) {
    producer.send(packet);
    packet_id = receive(producer).body;
    packet[0] |= 8;  // Marks a repeat.
  }
  producer.send(encode(kRelease, 2, packet_id));
  receive(producer);
});

const kit::Operation kTake("", "take <consumer> <0..8>",
                           [](const kit::Step& step) { take(consumer(step[0]), step.number(1)); });

const kit::Operation kCut("", "cut <consumer>", [](const kit::Step& step) {
  consumer(step[0]).link.close();
  consumer(step[0]).held.clear();
});

const kit::Operation kSubscription("", "subscribed <consumer> <0..1>", [](const kit::Step& step) {
  subscribe(consumer(step[0]), step.number(1) == 1);
});

const kit::Invariant kNothingLost("", kit::When::at_end, [] {
  for (Consumer& reader : consumers) {
    for (const int64_t deadline_ms = kit::now_ms() + kDrainBoundMs;
         first_owed(reader) != nullptr;) {
      take(reader, SIZE_MAX);
      if (first_owed(reader) == nullptr || kit::now_ms() > deadline_ms) break;
      kit::sleep_ms(kDrainBoundMs / 5);
    }
    KIT_CHECK("nothing-lost", first_owed(reader) == nullptr, "%s never got event %zu", reader.name,
              *first_owed(reader));
  }
});

}  // namespace

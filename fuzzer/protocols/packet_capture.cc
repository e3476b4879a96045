#include "fuzzer/protocols/packet_capture.h"

#include <algorithm>
#include <map>
#include <utility>

#include "agents/abi/conversation/text.h"

namespace reprise {
namespace {

constexpr std::string_view kPcapngMagic = "\n\r\r\n";

/// A TCP segment or a UDP datagram.
struct Segment {
  std::string source;  ///< Address, then port.
  std::string destination;
  bool is_tcp = false;
  bool is_syn = false;
  bool is_ack = false;
  uint32_t sequence = 0;
  std::string_view payload;
};

/// One client's side of a connection.
struct Flow {
  bool is_tcp = false;
  bool answered = true;
  uint32_t first_sequence = 0;
  uint32_t stream_bytes = 0;
  std::map<uint32_t, std::string_view> early;  ///< By offset in the stream.
  std::vector<std::string> turns;              ///< What it sent between the server's replies.
};

std::string_view slice(std::string_view bytes, size_t offset, size_t size = kNowhere) {
  take(bytes, offset);
  return bytes.substr(0, size);
}

uint64_t number_at(std::string_view bytes, size_t offset, size_t size, bool big_endian = true) {
  return decode_integer(slice(bytes, offset, size), big_endian);
}

bool is_pcap_magic(uint64_t magic) { return magic == 0xa1b2c3d4 || magic == 0xa1b23c4d; }

/// Empty for a link type that is not known.
std::string_view ip_packet_in(std::string_view frame, uint64_t link_type) {
  switch (link_type) {
    case 0:  // BSD loopback, in either byte order.
    case 108:
      return slice(frame, 4);
    case 1:  // Ethernet, perhaps with a VLAN tag.
      return slice(frame, number_at(frame, 12, 2) == 0x8100 ? 18 : 14);
    case 101:  // Bare IP, of either version or of one.
    case 228:
    case 229:
      return frame;
    case 113:  // Linux's "any" interface, and its second version.
      return slice(frame, 16);
    case 276:
      return slice(frame, 20);
    default:
      return {};
  }
}

std::vector<std::string_view> ip_packets_in(std::string_view file) {
  std::vector<std::string_view> packets;
  if (!file.starts_with(kPcapngMagic)) {
    const bool big = is_pcap_magic(number_at(file, 0, 4));
    const uint64_t link_type = number_at(take(file, 24), 20, 4, big) & 0xffff;
    while (!file.empty()) {
      const uint64_t size = number_at(take(file, 16), 8, 4, big);
      packets.push_back(ip_packet_in(take(file, size), link_type));
    }
    return packets;
  }
  constexpr uint64_t kInterfaceBlock = 1;
  constexpr uint64_t kPacketBlock = 6;
  const bool big = number_at(file, 8, 4) == 0x1a2b3c4d;
  std::vector<uint64_t> link_types;
  while (number_at(file, 4, 4, big) >= 12) {
    const std::string_view block = take(file, number_at(file, 4, 4, big));
    const uint64_t type = number_at(block, 0, 4, big);
    const uint64_t interface = number_at(block, 8, 4, big);
    if (block.starts_with(kPcapngMagic)) link_types.clear();
    if (type == kInterfaceBlock) link_types.push_back(number_at(block, 8, 2, big));
    if (type == kPacketBlock && interface < link_types.size()) {
      packets.push_back(
          ip_packet_in(slice(block, 28, number_at(block, 20, 4, big)), link_types[interface]));
    }
  }
  return packets;
}

std::optional<Segment> segment_in(std::string_view packet) {
  constexpr uint64_t kTcp = 6;
  constexpr uint64_t kUdp = 17;
  const uint64_t version = number_at(packet, 0, 1) >> 4;
  const bool v4 = version == 4;
  const uint64_t protocol = number_at(packet, v4 ? 9 : 6, 1);
  const bool is_fragment = v4 && (number_at(packet, 6, 2) & 0x3fff) != 0;
  if ((!v4 && version != 6) || is_fragment || (protocol != kTcp && protocol != kUdp)) return {};

  const size_t header = v4 ? (number_at(packet, 0, 1) & 15) * 4 : 40;
  const size_t total = v4 ? number_at(packet, 2, 2) : header + number_at(packet, 4, 2);
  // A sender that leaves segmenting to its network card may capture no length.
  const std::string_view rest = slice(packet.substr(0, total != 0 ? total : kNowhere), header);
  if (rest.size() < 8) return {};
  const auto side = [&](size_t index) {
    return std::string(v4 ? slice(packet, 12 + 4 * index, 4) : slice(packet, 8 + 16 * index, 16))
        .append(rest.substr(2 * index, 2));
  };
  if (protocol == kUdp)
    return Segment{.source = side(0), .destination = side(1), .payload = rest.substr(8)};
  const uint64_t flags = number_at(rest, 13, 1);
  return Segment{side(0),
                 side(1),
                 true,
                 (flags & 2) != 0,
                 (flags & 16) != 0,
                 static_cast<uint32_t>(number_at(rest, 4, 4)),
                 slice(rest, (number_at(rest, 12, 1) >> 4) * 4)};
}

void add_to_flow(Flow& flow, const Segment& segment) {
  if (segment.payload.empty()) return;
  if (!flow.is_tcp) {
    flow.turns.emplace_back(segment.payload);
    return;
  }
  std::string_view& longest = flow.early[segment.sequence - flow.first_sequence];
  if (segment.payload.size() > longest.size()) longest = segment.payload;
  while (!flow.early.empty() && flow.early.begin()->first <= flow.stream_bytes) {
    const auto [offset, payload] = *flow.early.begin();
    flow.early.erase(flow.early.begin());
    const std::string_view fresh = slice(payload, flow.stream_bytes - offset);
    if (fresh.empty()) continue;
    if (std::exchange(flow.answered, false)) flow.turns.emplace_back();
    flow.turns.back() += fresh;
    flow.stream_bytes += fresh.size();
  }
}

Conversation conversation_of(const Flow& flow, const InputSpec& spec) {
  // DNS has its length prefix on TCP only, whichever transport the target uses.
  const Prefix prefix = spec.protocol != Protocol::dns ? spec.prefix
                        : flow.is_tcp                  ? Prefix::u16be
                                                       : Prefix::none;
  Conversation steps;
  std::string stream;
  for (const std::string& turn : flow.turns) {
    stream += turn;
    for (std::string_view rest = turn; !rest.empty();) {
      steps.push_back({.message = std::string(take_prefixed(rest, prefix))});
    }
  }
  // The protocol's own framing is better than turns, where it has one.
  if (flow.is_tcp && prefix == Prefix::none) {
    if (Conversation framed = parse_conversation(stream, spec); framed.size() > 1) return framed;
  }
  return steps;
}

}  // namespace

bool is_packet_capture(std::string_view file) {
  const auto either_order = [&](size_t offset, auto matches) {
    return matches(number_at(file, offset, 4)) || matches(number_at(file, offset, 4, false));
  };
  return either_order(0, is_pcap_magic) ||
         (file.starts_with(kPcapngMagic) &&
          either_order(8, [](uint64_t mark) { return mark == 0x1a2b3c4d; }));
}

std::vector<Conversation> conversations_in_capture(std::string_view file, const InputSpec& spec) {
  std::vector<Segment> segments;
  for (const std::string_view packet : ip_packets_in(file)) {
    if (std::optional<Segment> segment = segment_in(packet)) segments.push_back(*segment);
  }
  const auto is_to_port = [&](const Segment& segment) {
    return segment.destination.ends_with(encode_integer(spec.port, 2));
  };
  const bool has_port = std::any_of(segments.begin(), segments.end(), is_to_port);

  std::vector<Flow> flows;
  std::map<std::string, size_t> by_ends;
  for (const Segment& segment : segments) {
    const std::string ends = segment.source + segment.destination;
    if (const auto back = by_ends.find(segment.destination + segment.source);
        back != by_ends.end()) {
      if (!segment.payload.empty()) flows[back->second].answered = true;
      continue;
    }
    if ((has_port && !is_to_port(segment)) || (segment.is_syn && segment.is_ack)) continue;
    if (segment.is_syn || !by_ends.contains(ends)) {
      by_ends[ends] = flows.size();
      flows.push_back(
          {.is_tcp = segment.is_tcp, .first_sequence = segment.sequence + segment.is_syn});
    }
    add_to_flow(flows[by_ends[ends]], segment);
  }

  std::vector<Conversation> conversations;
  for (const Flow& flow : flows) {
    if (!flow.turns.empty()) conversations.push_back(conversation_of(flow, spec));
  }
  return conversations;
}

}  // namespace reprise

#include "protocols/models/packet_capture.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/compression.h"
#include "protocols/encoding.h"
#include "protocols/http_message.h"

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
  size_t missing_bytes = 0;  ///< What the capture cut off the payload's end.

  size_t size() const { return payload.size() + missing_bytes; }
};

/// One client's side of a connection.
struct Flow {
  bool is_tcp = false;
  bool answered = true;
  uint32_t first_sequence = 0;
  uint32_t stream_bytes = 0;
  std::map<uint32_t, const Segment*> early;  ///< By offset in the stream.
  std::vector<std::string> turns;            ///< What it sent between the server's replies.
  size_t gaps = 0;
  size_t* filler_bytes_left = nullptr;  ///< Of the whole capture.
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
  const uint64_t flags = number_at(rest, 13, 1);
  const size_t start = protocol == kUdp ? 8 : (number_at(rest, 12, 1) >> 4) * 4;
  const std::string_view payload = slice(rest, start);
  const size_t missing = total - std::min(total, header + start + payload.size());
  if (protocol == kUdp)
    return Segment{
        .source = side(0), .destination = side(1), .payload = payload, .missing_bytes = missing};
  if (rest.size() < 14) return {};
  return Segment{side(0),
                 side(1),
                 true,
                 (flags & 2) != 0,
                 (flags & 16) != 0,
                 static_cast<uint32_t>(number_at(rest, 4, 4)),
                 payload,
                 missing};
}

/// Ends the last message of the last turn, of which `missing_bytes` were not captured, so that the
/// service takes it for a whole one and the next stays apart.
void mend_gap(Flow& flow, size_t missing_bytes, const InputSpec& spec) {
  std::string& turn = flow.turns.back();
  constexpr size_t kLongestFiller = 64 << 10;
  if (spec.protocol == Protocol::http) {
    std::string_view last = turn;
    for (HttpMessage whole(last); whole.complete && !last.empty(); whole = HttpMessage(last)) {
      take(last, whole.head.size() + whole.body.size());
    }
    if (!contains(last.substr(0, 20), " /")) return;
    const HttpMessage cut(last);
    std::string head(cut.head.substr(0, cut.head.rfind('\n') + 1));
    if (head.empty())
      head = std::string(cut.method) + " " + std::string(cut.target) + " HTTP/1.1\r\n";
    if (!head.ends_with("\n\r\n") && !head.ends_with("\n\n")) {
      head += contains(lowered(head), "\nhost:") ? "\r\n" : "Host: localhost\r\n\r\n";
    }
    replace_part(turn, last, http_with_content(head, cut.content()));
  } else if (spec.protocol == Protocol::smtp) {
    if (!turn.ends_with('\n')) turn += "\r\n";
  } else if (spec.prefix == Prefix::none &&
             (spec.protocol == Protocol::lines || spec.protocol == Protocol::json ||
              spec.protocol == Protocol::jsonrpc)) {
    if (!turn.ends_with('\n')) turn += '\n';
  } else {
    const size_t filler = std::min({missing_bytes, kLongestFiller, *flow.filler_bytes_left});
    *flow.filler_bytes_left -= filler;
    turn.append(filler, '\0');
  }
}

void append_to_turn(Flow& flow, std::string_view bytes, size_t missing_bytes,
                    const InputSpec& spec) {
  if (std::exchange(flow.answered, false) || !flow.is_tcp) flow.turns.emplace_back();
  flow.turns.back() += bytes;
  flow.stream_bytes += bytes.size() + missing_bytes;
  if (missing_bytes == 0) return;
  ++flow.gaps;
  mend_gap(flow, missing_bytes, spec);
}

/// Takes the segments that are next in the stream. At the capture's end, gaps no longer hold it up.
void advance_flow(Flow& flow, bool is_over, const InputSpec& spec) {
  constexpr uint32_t kLongestGap = 1 << 20;
  while (!flow.early.empty()) {
    const auto [offset, segment] = *flow.early.begin();
    if (offset > flow.stream_bytes) {
      if (!is_over || offset - flow.stream_bytes > kLongestGap) return;
      append_to_turn(flow, {}, offset - flow.stream_bytes, spec);
    }
    flow.early.erase(flow.early.begin());
    const size_t known = flow.stream_bytes - offset;
    if (known >= segment->size()) continue;
    const std::string_view fresh = slice(segment->payload, known);
    append_to_turn(flow, fresh, segment->size() - known - fresh.size(), spec);
  }
}

void add_to_flow(Flow& flow, const Segment& segment, const InputSpec& spec) {
  if (segment.size() == 0) return;
  if (!flow.is_tcp) return append_to_turn(flow, segment.payload, segment.missing_bytes, spec);
  const Segment*& longest = flow.early[segment.sequence - flow.first_sequence];
  if (longest == nullptr || segment.payload.size() > longest->payload.size()) longest = &segment;
  advance_flow(flow, /*is_over=*/false, spec);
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

bool is_plain_capture(std::string_view file) {
  const auto either_order = [&](size_t offset, auto matches) {
    return matches(number_at(file, offset, 4)) || matches(number_at(file, offset, 4, false));
  };
  return either_order(0, is_pcap_magic) ||
         (file.starts_with(kPcapngMagic) &&
          either_order(8, [](uint64_t mark) { return mark == 0x1a2b3c4d; }));
}

}  // namespace

bool is_packet_capture(std::string_view file) {
  constexpr size_t kHeaderBytes = 24;
  return is_plain_capture(file) ||
         is_plain_capture(
             text_of(decompress_start(bytes_of(file), kHeaderBytes).value_or(Bytes())));
}

std::vector<Conversation> conversations_in_capture(std::string_view file, const InputSpec& spec,
                                                   size_t* gaps) {
  const std::optional<Bytes> unpacked = decompress_start(bytes_of(file), kMaxCaptureMib << 20);
  if (unpacked) file = text_of(*unpacked);
  std::vector<Segment> segments;
  for (const std::string_view packet : ip_packets_in(file)) {
    if (std::optional<Segment> segment = segment_in(packet)) segments.push_back(*segment);
  }
  const auto is_to_port = [&](const Segment& segment) {
    return segment.destination.ends_with(encode_integer(spec.port, 2));
  };
  const bool has_port = std::any_of(segments.begin(), segments.end(), is_to_port);

  // A few bytes can claim that many are missing.
  size_t filler_bytes_left = kMaxCaptureFillerBytes + 16 * file.size();
  std::vector<Flow> flows;
  std::map<std::string, size_t> by_ends;
  for (const Segment& segment : segments) {
    const std::string ends = segment.source + segment.destination;
    if (const auto back = by_ends.find(segment.destination + segment.source);
        back != by_ends.end()) {
      if (segment.size() != 0) flows[back->second].answered = true;
      continue;
    }
    if ((has_port && !is_to_port(segment)) || (segment.is_syn && segment.is_ack)) continue;
    if (segment.is_syn || !by_ends.contains(ends)) {
      by_ends[ends] = flows.size();
      flows.push_back({.is_tcp = segment.is_tcp,
                       .first_sequence = segment.sequence + segment.is_syn,
                       .filler_bytes_left = &filler_bytes_left});
    }
    add_to_flow(flows[by_ends[ends]], segment, spec);
  }

  std::vector<Conversation> conversations;
  for (Flow& flow : flows) {
    advance_flow(flow, /*is_over=*/true, spec);
    if (gaps != nullptr) *gaps += flow.gaps;
    std::erase(flow.turns, "");
    if (!flow.turns.empty()) conversations.push_back(conversation_of(flow, spec));
  }
  return conversations;
}

}  // namespace reprise

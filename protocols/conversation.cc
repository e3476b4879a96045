#include "protocols/conversation.h"

#include "protocols/encoding.h"
#include "protocols/http_message.h"

namespace reprise {
namespace {

constexpr std::string_view kScriptMagic = "reprise conversation ";
constexpr std::string_view kScriptVersion = "1";
constexpr std::string_view kKnownFault = "# known: ";
constexpr std::string_view kVerbNames[] = {"send", "push", "part", "close", "sleep"};

size_t prefix_size(Prefix prefix) {
  if (prefix == Prefix::u16be || prefix == Prefix::u16le) return 2;
  return prefix == Prefix::u32be || prefix == Prefix::u32le ? 4 : 0;
}

bool is_big_endian(Prefix prefix) { return prefix == Prefix::u16be || prefix == Prefix::u32be; }

bool starts_with_request(std::string_view text) { return contains(take_line(text), " HTTP/"); }

std::string_view take_request(std::string_view& rest) {
  const HttpMessage request(rest);
  const char* start = rest.data();
  take(rest, request.head.size() + request.body.size());
  // Editors leave blank lines between requests. Other text is a body that lacks a true length.
  while (true) {
    std::string_view next = rest;
    take_while(next, "\r\n");
    if (next.empty() || starts_with_request(next)) {
      const std::string_view message(start, rest.data());
      rest = next;
      return message;
    }
    rest = next;
    take(rest, rest.find_first_of("\r\n"));
  }
}

std::string_view take_mail_text(std::string_view& rest) {
  std::string_view after = rest;
  while (!after.empty() && trimmed(take_line(after)) != ".") {
  }
  return take(rest, rest.size() - after.size());
}

std::string_view take_json(std::string_view& rest) {
  const Json value = Json::parse_prefix(rest);
  if (!value) return take_line(rest);
  std::string_view after(value.source.end(), rest.end());
  take_while(after, kSpace);
  return take(rest, rest.size() - after.size());
}

/// Takes at least one byte.
std::string_view take_plain_message(std::string_view& rest, std::string_view previous,
                                    const InputSpec& spec) {
  switch (spec.transport == Transport::file ? Protocol::raw : spec.protocol) {
    case Protocol::http:
      return take_request(rest);
    case Protocol::smtp:
      return lowered(trimmed(previous)) == "data" ? take_mail_text(rest) : take_line(rest);
    case Protocol::lines:
      return take_line(rest);
    case Protocol::json:
    case Protocol::jsonrpc:
      return take_json(rest);
    case Protocol::binary: {
      std::string_view after = rest;
      spec.layout.take_message(after);
      return take(rest, after.size() < rest.size() ? rest.size() - after.size() : kNowhere);
    }
    default:
      return take(rest, kNowhere);
  }
}

Conversation parse_plain(std::string_view rest, const InputSpec& spec,
                         std::vector<size_t>& bytes_left) {
  Conversation steps;
  for (std::string_view message; !rest.empty() && steps.size() <= kMaxSteps;) {
    bytes_left.push_back(rest.size());
    message = take_plain_message(rest, message, spec);
    steps.push_back({.message = std::string(message)});
  }
  return steps;
}

std::optional<Step> parse_step(std::string_view line) {
  const std::string_view verb = take_until(line, " ");
  const std::optional<uint64_t> number = line.empty() ? 0 : to_number(line);
  for (size_t i = 0; i < std::size(kVerbNames); ++i) {
    const auto step_verb = static_cast<Step::Verb>(i);
    const uint64_t most = step_verb == Step::Verb::sleep ? kMaxSleepMs : kConnections - 1;
    if (verb == kVerbNames[i] && number && *number <= most) {
      return Step{step_verb, static_cast<uint32_t>(*number)};
    }
  }
  return std::nullopt;
}

Conversation parse_script(std::string_view rest, std::string& problem,
                          std::vector<size_t>& bytes_left) {
  Conversation steps;
  if (const std::string_view version = trimmed(take_line(rest)); version != kScriptVersion) {
    problem =
        "this Reprise plays conversations of version 1, not " + escaped(version.substr(0, 20));
    return steps;
  }
  for (int line_number = 2; !rest.empty() && steps.size() <= kMaxSteps; ++line_number) {
    const size_t left = rest.size();
    std::string_view line = take_until(rest, "\n");
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!steps.empty() && steps.back().has_message() && consume(line, "  ")) {
      steps.back().message += unescaped(line);
    } else if (std::optional<Step> step = parse_step(trimmed(line))) {
      steps.push_back(std::move(*step));
      bytes_left.push_back(left);
    } else if (!trimmed(line).empty() && !line.starts_with('#') && problem.empty()) {
      problem = "line " + std::to_string(line_number) +
                " is neither a step (send, push, part or close 0-7; sleep 0-600000) nor a message "
                "indented by two spaces";
    }
  }
  return steps;
}

}  // namespace

Conversation parse_conversation(std::string_view input, const InputSpec& spec, std::string* problem,
                                std::vector<size_t>* starts) {
  const size_t size = input.size();
  std::vector<size_t> bytes_left;
  std::string ignored;
  if (!problem) problem = &ignored;
  if (without_bom(input).starts_with(kScriptMagic)) input = without_bom(input);
  Conversation steps = consume(input, kScriptMagic) ? parse_script(input, *problem, bytes_left)
                                                    : parse_plain(input, spec, bytes_left);
  if (starts) {
    starts->clear();
    for (const size_t left : bytes_left) starts->push_back(size - left);
  }
  if (steps.size() > kMaxSteps) {
    steps.resize(kMaxSteps);
    *problem = "a conversation has at most " + std::to_string(kMaxSteps) + " steps";
  }
  return steps;
}

Words known_faults_in(std::string_view input) {
  Words faults;
  if (!without_bom(take_line(input)).starts_with(kScriptMagic)) return faults;
  while (take_while(input, kSpace), consume(input, kKnownFault))
    faults.push_back(unescaped(trimmed(take_line(input))));
  return faults;
}

std::string write_conversation(const Conversation& conversation, const InputSpec& spec,
                               const Words& known_faults) {
  std::string out;
  for (const Step& step : conversation) out += step.message;
  if (known_faults.empty() && parse_conversation(out, spec) == conversation) return out;

  out.assign(kScriptMagic).append(kScriptVersion).append("\n");
  for (const std::string& fault : known_faults)
    out.append(kKnownFault).append(escaped(fault)).append("\n");
  for (const Step& step : conversation) {
    out.append(kVerbNames[static_cast<int>(step.verb)]).append(" ");
    out.append(std::to_string(step.number)).append("\n");
    for (std::string_view rest = step.message; !rest.empty();) {
      out.append("  ").append(escaped(take_line(rest))).append("\n");
    }
  }
  return out;
}

std::string with_prefix(const std::string& message, Prefix prefix) {
  if (prefix == Prefix::varint) return encode_varint(message.size()) + message;
  if (prefix == Prefix::content_length) {
    return "Content-Length: " + std::to_string(message.size()) + "\r\n\r\n" + message;
  }
  return encode_integer(message.size(), prefix_size(prefix), is_big_endian(prefix)) + message;
}

std::string_view take_prefixed(std::string_view& rest, Prefix prefix) {
  if (prefix == Prefix::none) return take(rest, kNowhere);
  if (prefix == Prefix::varint) return take(rest, take_varint(rest));
  if (prefix == Prefix::content_length) {
    std::string_view head = take_until(rest, "\r\n\r\n");
    take_until(head, "ength:");
    return take(rest, to_number(trimmed(take_line(head))).value_or(0));
  }
  return take(rest, decode_integer(take(rest, prefix_size(prefix)), is_big_endian(prefix)));
}

}  // namespace reprise

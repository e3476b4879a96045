#include "protocols/http_message.h"

#include "protocols/encoding.h"

namespace reprise {
namespace {

/// Removes a chunked body from `rest`. False if it is cut short.
bool take_chunks(std::string_view& rest, std::string& content) {
  while (true) {
    std::string_view line = take_line(rest);
    const auto size = to_number(trimmed(take_until(line, ";")), 16);
    if (!size) return false;
    if (*size == 0) break;
    content += take(rest, *size);
    take_line(rest);
  }
  while (!rest.empty()) {
    if (trimmed(take_line(rest)).empty()) return true;
  }
  return false;
}

}  // namespace

HttpMessage::HttpMessage(std::string_view text) {
  std::string_view rest = text;
  start_line = take_line(rest);
  std::string_view words = start_line.substr(0, start_line.find_first_of("\r\n"));
  method = take_until(words, " ");
  target = take_until(words, " ");
  while (!rest.empty() && !complete) {
    const std::string_view line = take_line(rest);
    complete = line == "\r\n" || line == "\n";
    std::string_view value = line.substr(0, line.find_first_of("\r\n"));
    const std::string_view name = take_until(value, ":");
    if (!complete) headers.push_back({line, name, trimmed(value)});
  }
  head = {text.data(), rest.data()};
  has_whole_head = complete;

  chunked = contains(lowered(header("transfer-encoding")), "chunked");
  if (chunked) {
    std::string ignored;
    complete = take_chunks(rest, ignored);
  } else if (const auto length = to_number(header("content-length"))) {
    complete = take(rest, *length).size() == *length && complete;
  } else if (is_response() && status() >= 200) {
    ends_at_close = true;
    take(rest, kNowhere);
  }
  body = {head.end(), rest.data()};
}

const HttpMessage::Header* HttpMessage::find(std::string_view name) const {
  for (const Header& candidate : headers) {
    if (candidate.name.size() == name.size() && lowered(candidate.name) == name) return &candidate;
  }
  return nullptr;
}

std::string_view HttpMessage::header(std::string_view name) const {
  const Header* found = find(name);
  return found ? found->value : std::string_view();
}

int HttpMessage::status() const {
  return is_response() && target.size() == 3 ? static_cast<int>(to_number(target).value_or(0)) : 0;
}

bool HttpMessage::has_no_body(std::string_view request) const {
  return has_whole_head && (request.starts_with("HEAD ") || status() == 204 || status() == 304);
}

std::string HttpMessage::content() const {
  if (!chunked) return std::string(body);
  std::string joined;
  std::string_view rest = body;
  take_chunks(rest, joined);
  return joined;
}

std::string_view final_response(std::string_view reply) {
  while (true) {
    const HttpMessage response(reply);
    if (response.status() / 100 != 1 || response.status() == 101) return reply;
    take(reply, response.head.size());
  }
}

std::string bare_media_type(std::string_view content_type) {
  return lowered(trimmed(take_until(content_type, ";")));
}

std::string http_with_content(std::string_view head, std::string_view content) {
  std::string out(head);
  const HttpMessage message(out);
  if (message.chunked) {
    if (content.empty()) return out + "0\r\n\r\n";
    std::string size;
    for (size_t left = content.size(); left > 0; left >>= 8) {
      size.insert(0, hex_byte(static_cast<char>(left)));
    }
    return out.append(size).append("\r\n").append(content).append("\r\n0\r\n\r\n");
  }
  const std::string length = std::to_string(content.size());
  if (const HttpMessage::Header* header = message.find("content-length")) {
    replace_part(out, header->value, length);
  } else if (!content.empty()) {
    const std::string_view before =
        message.headers.empty() ? message.start_line : message.headers.back().line;
    replace_part(out, before.substr(before.size()), "Content-Length: " + length + "\r\n");
  }
  return out.append(content);
}

}  // namespace reprise

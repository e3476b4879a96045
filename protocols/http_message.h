#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reprise {

/// The first request or response in some text, as views into it. Any bytes parse.
struct HttpMessage {
  struct Header {
    std::string_view line;  ///< With its newline.
    std::string_view name;
    std::string_view value;
  };

  explicit HttpMessage(std::string_view text);

  /// `name` is in lower case.
  const Header* find(std::string_view name) const;
  std::string_view header(std::string_view name) const;
  bool is_response() const { return start_line.starts_with("HTTP/"); }
  /// 0 for a request.
  int status() const;
  std::string_view path() const { return target.substr(0, target.find('?')); }
  /// For a response: `complete`, or it needs no body, by its status or by the start of `request`.
  bool is_whole_answer_to(std::string_view request) const {
    return complete || has_no_body(request);
  }
  bool has_no_body(std::string_view request) const;
  /// The body without its chunk framing.
  std::string content() const;

  std::string_view start_line;  ///< With its newline.
  std::string_view method;      ///< The first word of the start line.
  std::string_view target;      ///< The second word.
  std::vector<Header> headers;
  std::string_view head;  ///< Up to the body, with the blank line.
  /// As long as the headers say. If they do not say: nothing for a request, the rest for a
  /// response.
  std::string_view body;
  bool chunked = false;
  bool has_whole_head = false;
  bool ends_at_close = false;  ///< A response that gives no length.
  bool complete = false;       ///< The head has ended, and all that it promises is there.
};

/// Skips interim responses.
std::string_view final_response(std::string_view reply);

/// "text/plain" for "Text/Plain; charset=utf-8".
std::string bare_media_type(std::string_view content_type);

/// `head` and `content` as one request, with Content-Length or the chunk framing made to fit.
std::string http_with_content(std::string_view head, std::string_view content);

}  // namespace reprise

#include "autoharness/harness/model.h"

#include <algorithm>
#include <thread>

#include "autoharness/harness/writer.h"
#include "autoharness/json.h"
#include "autoharness/tree.h"
#include "base/error.h"
#include "base/http/http_client.h"
#include "base/log.h"

namespace reprise::source {
namespace {

constexpr int kAnswersPerHarness = 3;
constexpr int kTriesPerRequest = 3;
constexpr int kLongestModelWaitSeconds = 60;
constexpr int kModelTimeoutSeconds = 300;
constexpr size_t kMostQuotedBytes = 24'000;

constexpr std::string_view kInstructions =
    "You write libFuzzer harnesses. Answer with one complete source file in one fenced code block. "
    "It defines LLVMFuzzerTestOneInput (extern \"C\" in C++), includes the repository's headers by "
    "their paths from its top, and passes the input to the function that you are asked about. Keep "
    "every rule of the library's interface, so that any crash is a bug in the library. Catch "
    "exceptions. Define no main, and use no network.";

std::string chat_message(std::string_view role, std::string_view content) {
  return fmt::format(R"({{"role": "{}", "content": {}}})", role, json_quoted(content));
}

/// The facts come out of the sandbox, so a path in them is not taken on trust.
std::string quoted_file(const fs::path& tree, const std::string& file, size_t first, size_t last) {
  if (file.empty() || file.starts_with('/') || contains(file, "..")) return "";
  const std::string text = text_or_nothing(tree / file);
  std::string part;
  size_t line = 1;
  for (size_t i = 0; i < text.size() && line <= last && part.size() < kMostQuotedBytes; ++i) {
    if (line >= first) part += text[i];
    if (text[i] == '\n') ++line;
  }
  return fmt::format("From {}:\n```\n{}\n```\n", file, part);
}

std::string first_request(const Lifecycles& lifecycles, const fs::path& tree,
                          const facts::Function& function) {
  const Draft draft = write_harness(lifecycles, function, 0);
  return fmt::format("Write a harness in {} for {}.\n{}{}{}",
                     lifecycles.program().unit_of(function).is_cxx() ? "C++" : "C",
                     function.signature(), quoted_file(tree, function.header(), 1, SIZE_MAX),
                     quoted_file(tree, function.file(), function.line(), function.last_line()),
                     draft.text.empty()
                         ? ""
                         : "A draft, made from its types alone:\n```\n" + draft.text + "```\n");
}

std::string code_in(const std::string& answer) {
  const size_t fence = answer.find("```");
  const size_t start = answer.find('\n', fence);
  if (start == std::string::npos) return answer;
  return answer.substr(start + 1, answer.find("\n```", start) - start);
}

/// Throws HostError, which may quote the server.
std::string ask_model(const proto::SourceOptions& options, const std::string& key,
                      const Words& messages) {
  std::string base = options.model_url();
  if (base.ends_with('/')) base.pop_back();
  HttpRequest request{
      .method = "POST",
      .url = base.ends_with("/chat/completions") ? base : base + "/chat/completions",
      .headers = {"Content-Type: application/json"},
      .body = fmt::format(R"({{"model": {}, "messages": [{}]}})", json_quoted(options.model_name()),
                          join(messages, ", ")),
      .timeout_seconds = kModelTimeoutSeconds};
  if (!key.empty()) request.headers.push_back("Authorization: Bearer " + key);
  for (int tries = 1;; ++tries) {
    const HttpReply reply = send_http(request);
    // A server may echo the key, in an error or even in an answer.
    if (reply.ok()) {
      return replaced(json_text(reply.body, {"choices", "message", "content"}), key, "***");
    }
    if ((reply.status != 429 && reply.status < 500) || tries == kTriesPerRequest) {
      const std::string message = replaced(json_text(reply.body, {"error", "message"}), key, "***");
      throw HostError(
          fmt::format("status {}: {}", reply.status, printable(message.substr(0, 300))));
    }
    const std::string wait = reply.header("retry-after");
    std::this_thread::sleep_for(std::chrono::seconds(
        std::clamp(wait.empty() ? tries : std::atoi(wait.c_str()), 0, kLongestModelWaitSeconds)));
  }
}

}  // namespace

void write_with_model(const Lifecycles& lifecycles, const Vetting& vetting, const fs::path& tree,
                      const proto::SourceOptions& options, const std::string& key,
                      std::vector<Prospect>& prospects, const Words& seeds) {
  std::vector<Words> chats;
  chats.reserve(prospects.size());
  for (const Prospect& prospect : prospects) {
    chats.push_back({chat_message("system", kInstructions),
                     chat_message("user", first_request(lifecycles, tree, *prospect.function))});
  }
  std::string failure;
  for (int answer = 1; answer <= kAnswersPerHarness && failure.empty(); ++answer) {
    Words texts(prospects.size());
    Words own_objections(prospects.size());
    for (size_t i = 0; i < prospects.size() && failure.empty(); ++i) {
      if (!prospects[i].text.empty()) continue;
      try {
        const std::string reply = ask_model(options, key, chats[i]);
        chats[i].push_back(chat_message("assistant", reply));
        const std::string& name = prospects[i].function->short_name();
        if (contains(code_in(reply), name)) {
          texts[i] = code_in(reply);
        } else {
          own_objections[i] = fmt::format("It does not call {}.", name);
        }
      } catch (const HostError& error) {
        failure = replaced(error.what(), key, "***");
      }
    }
    const Words objections = vetting.objections(prospects, texts, seeds);
    for (size_t i = 0; i < prospects.size(); ++i) {
      Prospect& prospect = prospects[i];
      const std::string objection = own_objections[i] + objections[i];
      if (!objection.empty()) {
        chats[i].push_back(
            chat_message("user", objection + "\nAnswer with the whole file, repaired."));
        prospect.notes.push_back(fmt::format("The model's answer {} was refused. {}", answer,
                                             objection.substr(0, objection.find('\n'))));
      } else if (!texts[i].empty()) {
        prospect.text = texts[i];
        prospect.is_from_model = true;
      }
    }
  }
  for (Prospect& prospect : prospects) {
    if (!failure.empty() && prospect.text.empty()) {
      prospect.notes.push_back("The model's endpoint failed: " + failure);
    }
  }
}

}  // namespace reprise::source

// The tool registry: tools come, change and go, while clients call them and page through the list.
// Each registration has a revision of its own, which the tool shows in the list and when called.
#include <map>
#include <set>

#include "client.h"

namespace {

constexpr char kPrefix[] = "user.";
constexpr int kMaxPages = 100;

struct Tool {
  std::string revision;
  std::string schema;
};

/// One pass through tools/list, which other operations may interrupt.
struct Listing {
  std::string cursor;
  std::map<std::string, std::string> revisions;
  std::set<std::string> changed;  ///< Since its first page.
};

const kit::Choice kNames("name", "a b c d a.b A x\\{200} \\x20 ...");
const kit::Choice kSchemas(
    "schema", R"({"type":"object"} {"type":"object","required":["size"]} )"
              R"({"type":"object","properties":{"size":{"type":"integer","maximum":8}}} )"
              R"({"type":"object","additionalProperties":false} )"
              R"({"type":"object","properties":{"size":{"default":1,"enum":[1,"x"]}}} )"
              R"({"type":"object","patternProperties":{"^s":{"$ref":"#"}}} )"
              R"({"type":"array"} ...)");
const kit::Choice kArguments("arguments",
                             R"({} {"size":8} {"size":9} {"size":"x"} {"size":{}} [] ...)");

mcp::Session session;
std::map<std::string, Tool> tools;
std::set<std::string> unsure;  ///< Names that were changed by overlapping requests.
Listing listing;

/// JSON would replace bytes that are not UTF-8, and so give a tool another name.
std::string tool_name(std::string word) {
  for (char& letter : word) letter = letter > 0 ? letter : '_';
  return kPrefix + word;
}

kit::Http::Ticket start(const std::string& method, const std::string& parameters) {
  static int id = 0;
  return mcp::server().start(
      session.request(mcp::message(std::to_string(++id), method, parameters)));
}

kit::Json finish(kit::Http::Ticket ticket) { return mcp::result_in(mcp::server().finish(ticket)); }

/// Only the plain cases: the fuzzer is no second validator.
bool breaks_schema(const std::string& schema, const std::string& arguments) {
  if (schema == R"({"type":"object","required":["size"]})") return arguments == "{}";
  if (schema == R"({"type":"object","additionalProperties":false})")
    return arguments == R"({"size":8})";
  return schema == R"({"type":"object","properties":{"size":{"type":"integer","maximum":8}}})" &&
         (arguments == R"({"size":9})" || arguments == R"({"size":"x"})");
}

/// An empty revision removes the tool.
void change(const kit::Step& step, const std::string& name, const Tool& tool) {
  const std::string arguments = kit::object({{"name", kit::quote(name)},
                                             {"revision", kit::quote(tool.revision)},
                                             {"schema", tool.schema}});
  const auto ticket = start(
      "tools/call", mcp::tool_call(tool.revision.empty() ? "unregister" : "register", arguments));
  const bool was_unsure = !unsure.insert(name).second;
  listing.changed.insert(name);
  step.then([=] {
    const bool succeeded = mcp::tool_succeeded(finish(ticket));
    kit::feature(succeeded ? "done" : "refused");
    if (succeeded) tools[name] = tool;
    if (!kit::overlapped() && (succeeded || !was_unsure)) unsure.erase(name);
  });
}

void judge_listing() {
  const auto is_steady = [](const std::string& name) {
    return name.starts_with(kPrefix) && !unsure.contains(name) && !listing.changed.contains(name);
  };
  for (const auto& [name, tool] : tools) listing.revisions.try_emplace(name);
  for (const auto& [name, revision] : listing.revisions) {
    KIT_CHECK("lists-what-is-registered", !is_steady(name) || revision == tools[name].revision,
              "%s is listed at revision `%s`, and is at `%s`", name.c_str(), revision.c_str(),
              tools[name].revision.c_str());
  }
}

/// False once the list has ended.
bool read_page() {
  if (listing.cursor.empty()) listing = {};
  const kit::Json page = finish(
      start("tools/list",
            listing.cursor.empty() ? "{}" : kit::object({{"cursor", kit::quote(listing.cursor)}})));
  for (const kit::Json& tool : page["tools"].items()) {
    const std::string name = tool["name"].text();
    const bool is_new = listing.revisions.emplace(name, tool["description"].text()).second;
    KIT_CHECK("listed-once", is_new || listing.changed.contains(name), "%s is listed twice",
              name.c_str());
  }
  listing.cursor = page["nextCursor"].text();
  if (listing.cursor.empty()) judge_listing();
  return !listing.cursor.empty();
}

const kit::Setup kOpen("", [] {
  mcp::server().connect(4);
  session = mcp::open_session(session.path, session.version);
});

const kit::Operation kRegister("", "register <name> <schema> &", [](const kit::Step& step) {
  static int revision = 0;
  if (!kit::Json::parse(step[1]).exists()) return;
  change(step, tool_name(step[0]), {kit::format("r%d", ++revision), step[1]});
});

const kit::Operation kUnregister("", "unregister <name> &", [](const kit::Step& step) {
  change(step, tool_name(step[0]), {"", "{}"});
});

const kit::Operation kCall("", "call <name> <arguments> &", [](const kit::Step& step) {
  if (!kit::Json::parse(step[1]).exists()) return;
  const std::string name = tool_name(step[0]);
  const auto ticket = start("tools/call", mcp::tool_call(name, step[1]));
  step.then([=] {
    const kit::Json result = finish(ticket);
    kit::feature(mcp::tool_succeeded(result) ? "ran" : "refused");
    if (!mcp::tool_succeeded(result) || unsure.contains(name)) return;
    KIT_CHECK("calls-what-is-registered", mcp::text_of(result) == tools[name].revision,
              "revision `%s` of %s ran, and it is at `%s`", mcp::text_of(result).c_str(),
              name.c_str(), tools[name].revision.c_str());
    KIT_CHECK("schema-is-enforced", !breaks_schema(tools[name].schema, step[1]), "%s ran with %s",
              name.c_str(), step[1].c_str());
  });
});

const kit::Operation kNextPage("", "next-page", [](const kit::Step&) { read_page(); });

const kit::Invariant kWholeList("", kit::When::at_end, [] {
  for (int pages = 0; read_page(); ++pages) {
    REPRISE_CHECK(pages < kMaxPages, "the list of tools has no end");
  }
});

}  // namespace

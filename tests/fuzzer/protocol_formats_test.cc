// The formats that the host and the driver share, and the manifest's [input] table.

#include <rapidcheck.h>

#include "base/error.h"
#include "model/input_table.h"
#include "model/tracebacks.h"
#include "protocols/encoding.h"
#include "protocols/http_message.h"
#include "protocols/rest_api.h"
#include "protocols/schema_check.h"
#include "tests/fuzzer/protocol_fixture.h"

namespace reprise {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> messages_in(const std::string& protocol, const std::string& input) {
  std::vector<std::string> messages;
  const InputSpec spec(spec_text(R"("protocol":")" + protocol + '"'));
  for (const Step& step : parse_conversation(input, spec)) messages.push_back(step.message);
  return messages;
}

TEST(PlainInput, SplitsRequestsAsEditorsWriteThem) {
  const std::string get = "GET /a HTTP/1.1\nHost: x\n\n";
  const std::string post = "POST /b HTTP/1.1\r\ncontent-length: 17\r\n\r\nGET /c HTTP/1.1\r\n";
  const std::string chunked =
      "PUT /d HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n";
  const std::string unsized = "POST /e HTTP/1.0\n\n{\"a\":\n1}";
  EXPECT_THAT(messages_in("http", get + "\n" + post + chunked + unsized + "\n" + get + "\n"),
              ElementsAre(get, post, chunked, unsized, get));
}

TEST(PlainInput, KeepsMailTextAndJsonValuesWhole) {
  EXPECT_THAT(messages_in("smtp", "DATA\r\na\r\n..\r\n.\r\nQUIT\r\n"),
              ElementsAre("DATA\r\n", "a\r\n..\r\n.\r\n", "QUIT\r\n"));
  EXPECT_THAT(messages_in("jsonrpc", "{\"a\":\n\"}\"}\n{oops\n[1]"),
              ElementsAre("{\"a\":\n\"}\"}\n", "{oops\n", "[1]"));
}

TEST(Script, IsUsedOnlyWherePlainTextWillNotDo) {
  const InputSpec spec(spec_text(R"("protocol":"lines")"));
  Conversation steps = {{.message = "a\n"}, {.message = "b\\\xff\r\n"}};
  EXPECT_EQ(write_conversation(steps, spec), "a\nb\\\xff\r\n");
  steps[0] = {Step::Verb::push, 1, "a\n"};
  steps.push_back({Step::Verb::sleep, 20});
  EXPECT_EQ(write_conversation(steps, spec),
            "reprise conversation 1\npush 1\n  a\\n\nsend 0\n  b\\\\\\xff\\r\\n\nsleep 20\n");
}

TEST(Script, AnyConversationSurvivesWriting) {
  for (const char* protocol : {"raw", "lines", "http", "smtp", "jsonrpc"}) {
    const InputSpec spec(spec_text(R"("protocol":")"s + protocol + '"'));
    EXPECT_TRUE(rc::check([&](const std::vector<std::string>& messages, uint64_t seed) {
      Rng rng(seed);
      Conversation steps;
      for (const std::string& message : messages) {
        Step& step = steps.emplace_back();
        if (seed % 2) step = {Step::Verb(rng.below(5)), uint32_t(rng.below(kConnections))};
        if (step.has_message()) step.message = message;
      }
      RC_ASSERT(parse_conversation(write_conversation(steps, spec), spec) == steps);
    }));
  }
}

TEST(Prefix, ComesOffAsItWentOn) {
  for (const Prefix prefix : {Prefix::u16be, Prefix::u16le, Prefix::u32be, Prefix::u32le,
                              Prefix::varint, Prefix::content_length}) {
    const std::string stream =
        with_prefix(std::string(300, 'a'), prefix) + with_prefix("b", prefix);
    std::string_view rest = stream;
    EXPECT_EQ(take_prefixed(rest, prefix), std::string(300, 'a'));
    EXPECT_EQ(take_prefixed(rest, prefix), "b");
  }
  EXPECT_EQ(with_prefix("a", Prefix::u16be), "\0\1a"s);
}

TEST(Json, DecodesStringsAndRejectsBrokenText) {
  EXPECT_EQ(Json::parse(R"({"a":["\u00e9\ud83d\ude00\n\/"]})")["a"].at(0).text, "é😀\n/");
  for (const char* text : {"", "{", "[1,]", "{\"a\"}", "1 2", "\"\\", "-"}) {
    EXPECT_FALSE(Json::parse(text)) << text;
  }
  EXPECT_FALSE(Json::parse(std::string(100'000, '[')));
  EXPECT_TRUE(rc::check(
      [](const std::string& text) { RC_ASSERT(Json::parse(json_quote(text)).text == text); }));
}

TEST(Layout, ComputesPublishedCheckValues) {
  const auto check_value = [](const std::string& kind) {
    const std::string tables = R"([{"name":"a","type":"bytes"},
        {"name":"b","type":"u32be","over":"a","checksum":")" +
                               kind + "\"}]";
    return decode_integer(Layout(Json::parse(tables)).assemble({"123456789", ""}).substr(9));
  };
  EXPECT_EQ(check_value("crc32"), 0xcbf43926);
  EXPECT_EQ(check_value("crc32c"), 0xe3069283);
  EXPECT_EQ(check_value("crc16-modbus"), 0x4b37);
  EXPECT_EQ(check_value("internet"), 0xf62a);
}

TEST(SchemaCheck, NamesThePlaceWithoutTheValue) {
  const Json root = Json::parse(R"({"type":"array","items":{"$ref":"#/$defs/pet"},"$defs":{"pet":{
      "required":["id"],"additionalProperties":false,"properties":{"id":{"type":"integer",
      "minimum":1},"tag":{"type":"string","nullable":true,"enum":["a"]}}}}})");
  const auto violation = [&](const char* text) {
    return schema_violation(Json::parse(text), root, root);
  };
  EXPECT_EQ(violation(R"([{"id":1.0,"tag":null},{"id":2,"tag":"a"}])"), "");
  EXPECT_EQ(violation(R"([{"id":1},{"id":"2"}])"), "$[].id is not of type integer");
  EXPECT_EQ(violation(R"([{"id":0}])"), "$[].id breaks minimum");
  EXPECT_EQ(violation("[{}]"), "$[].id is missing");
  EXPECT_EQ(violation(R"([{"id":1,"tag":"b"}])"), "$[].tag is not one of the listed values");
  EXPECT_EQ(violation(R"([{"id":1,"x":1}])"), "$[].* is not allowed");
}

TEST(RestApi, PrefersLiteralSegments) {
  const Json document = Json::parse(R"({"servers":[{"url":"http://h:1/v1/"}],
      "paths":{"/pets/{id}":{"get":{}},"/pets/mine":{"get":{}}}})");
  const std::vector<Operation> operations = operations_of(document);
  EXPECT_EQ(find_operation(operations, "GET", "/v1/pets/mine"), &operations[1]);
  EXPECT_EQ(find_operation(operations, "GET", "/v1/pets/7"), &operations[0]);
  for (const char* path : {"/pets/7", "/v1/pets", "/v1/pets/", "/v1/pets/7/a"}) {
    EXPECT_EQ(find_operation(operations, "GET", path), nullptr) << path;
  }
}

TEST(InputTable, ReadsYamlAndBinaryFiles) {
  const TemporaryFolder folder;
  write_file(folder.path() / "s.yaml", bytes_of("a: [1, '1', true, ~, x y]\n"));
  write_file(folder.path() / "hello", bytes_of("\0\xff\\"s));
  const InputSpec spec(resolve_input_table(spec_text(R"("schema":"s.yaml","opening":["hello"])"),
                                           folder.path() / "target.toml")
                           .input_table);
  EXPECT_EQ(spec.table["schema"].source, R"({"a":[1,"1",true,null,"x y"]})");
  EXPECT_EQ(unescaped(spec.table["opening"].at(0).text), "\0\xff\\"s);
}

TEST(InputTable, NamesTheManifestAndTheMistake) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"protocol":"http"})", "exactly one of port, socket and command"},
      {R"({"port":"80"})", "port must be a whole number"},
      {R"({"port":65536})", "port must be 1 to 65535"},
      {R"({"port":1,"prot":1})", "unknown key \"prot\""},
      {R"({"port":1,"protocol":"ftp"})", "not one of raw, lines, http"},
      {R"({"port":1,"openapi":"absent.yaml"})", "absent.yaml"},
      {R"({"port":1,"protocol":"binary","field":[{"name":"a","type":"u8","length_of":"b"}]})",
       "no field is named \"b\""}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { resolve_input_table(one.first, "x.toml"); },
                testing::ThrowsMessage<UsageError>(
                    AllOf(HasSubstr("x.toml: [input]: "), HasSubstr(one.second))));
  }
}

std::string traceback_in(const std::string& output, const std::string& spec = "{}") {
  Outcome outcome{.output = output};
  report_traceback(outcome, {.workload = spec.empty() ? Workload() : Workload::for_driver(spec)});
  EXPECT_EQ(outcome.is_finding(), !outcome.message.empty());
  return outcome.message;
}

TEST(Tracebacks, NameThePlaceInTheSource) {
  const std::string python =
      "Traceback (most recent call last):\n  File \"/lib/a.py\", line 3, in serve\n    f()\n"
      "  File \"/app.py\", line 31, in handle\n    d[k]\n    ~^^^\nKeyError: 'from the input'\n";
  EXPECT_EQ(traceback_in(python), "uncaught KeyError in handle at /app.py:31");
  EXPECT_EQ(traceback_in("http: panic serving 127.0.0.1:4: oops\ngoroutine 6 [running]:\n"
                         "net/http.(*conn).serve.func1()\n\t/go/server.go:1850 +0xbf\n"
                         "panic({0x1, 0x2})\n\t/go/panic.go:890 +0x262\n"
                         "main.(*s).get(0xc0)\n\t/src/main.go:12 +0x1d\n"
                         "net/http.serve(0x1)\n\t/go/server.go:2109 +0x2f\n"),
            "panic in main.(*s).get at /src/main.go:12");
  for (const std::string thread : {"thread 'tokio-rt-worker' (81)", "thread 'main'"}) {
    EXPECT_EQ(traceback_in("\n" + thread + " panicked at src/api.rs:7:21:\nfrom the input\n"),
              "panic at src/api.rs:7:21");
  }
  EXPECT_EQ(traceback_in("thread 'main' has these tasks:\n"), "");
  EXPECT_EQ(traceback_in(python, R"({"tracebacks":false})"), "");
  EXPECT_EQ(traceback_in(python, ""), "");
  EXPECT_EQ(traceback_in("Traceback (most recent call last):\nthe end\n"), "");
}

}  // namespace
}  // namespace reprise

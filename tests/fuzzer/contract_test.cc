#include "protocols/contract.h"

#include "tests/fuzzer/protocol_fixture.h"

namespace reprise {
namespace {

constexpr const char* kShopApi = R"("headers":{"Key":"k"},"openapi":{"openapi":"3.0.3",
    "security":[{"key":[]}],"components":{"securitySchemes":{"key":{"in":"header","name":"Key"}}},
    "paths":{"/toys":{
      "get":{"parameters":[{"name":"all","in":"query","schema":{"type":"boolean"}},
                           {"name":"code","in":"query","schema":{"type":"string","pattern":"x"}}],
             "responses":{"200":{"content":{"application/json":{}}},"400":{},"401":{}}},
      "post":{"requestBody":{"required":true,"content":{"application/json":{"schema":
                {"type":"object","required":["parts"],
                 "properties":{"parts":{"type":"array","minItems":1,"items":{"type":"string"}}}}}}},
              "responses":{"201":{},"400":{}}}}}})";

Words breaches_of(const std::string& start, const std::string& body, const std::string& reply,
                  const std::string& headers = "Key: k\r\n") {
  const InputSpec spec(spec_text(kShopApi));
  const std::string head = start + " HTTP/1.1\r\nHost: localhost\r\n" + headers;
  const std::string sent =
      body.empty() ? head + "\r\n"
                   : http_with_content(head + "Content-Type: application/json\r\n\r\n", body);
  const std::string answer = "HTTP/1.1 " + reply + "\r\n\r\n";
  const HttpMessage request(sent);
  const std::vector<Operation> operations = operations_of(spec.table["openapi"]);
  const Operation* operation = find_operation(operations, request.method, request.path());
  if (operation == nullptr)
    return split(breach_by_method(operations, request, HttpMessage(answer)), "\n");
  return breaches(*operation, spec.table["openapi"], request, HttpMessage(answer));
}

constexpr const char* kFine = "200 OK\r\nContent-Type: application/json";

TEST(Contract, NamesEachKindOfBreach) {
  EXPECT_EQ(breaches_of("GET /toys?all=true", "", "400 No"), Words{"to a valid request"});
  EXPECT_EQ(breaches_of("GET /toys?all=what", "", kFine),
            Words{"though all is not of type boolean"});
  EXPECT_EQ(breaches_of("POST /toys", R"({"parts":[1]})", "201 Yes"),
            Words{"though body.parts[] is not of type string"});
  EXPECT_EQ(breaches_of("POST /toys", "", "201 Yes"), Words{"though the body is missing"});
  EXPECT_EQ(breaches_of("GET /toys", "", kFine, ""), Words{"to a request without credentials"});
  EXPECT_EQ(breaches_of("GET /toys", "", "418 Tea"), Words{"with a status that is not declared"});
  EXPECT_EQ(breaches_of("GET /toys", "", "200 OK\r\nContent-Type: text/html"),
            Words{"with a Content-Type that is not declared"});
  EXPECT_EQ(breaches_of("PUT /toys", "", "405 No"),
            Words{"a method that /toys does not declare was answered 405 with no Allow header"});
}

TEST(Contract, IsKeptWhereARequestIsInDoubt) {
  EXPECT_EQ(breaches_of("GET /toys?all=true", "", kFine), Words{});
  EXPECT_EQ(breaches_of("GET /toys?all=1", "", kFine), Words{});
  EXPECT_EQ(breaches_of("GET /toys?all=1", "", "400 No"), Words{});
  EXPECT_EQ(breaches_of("GET /toys?code=y", "", "400 No"), Words{});
  EXPECT_EQ(breaches_of("GET /toys?other=1", "", "400 No"), Words{});
  EXPECT_EQ(breaches_of("POST /toys", R"({"parts":["a"],"more":1})", "400 No"), Words{});
  EXPECT_EQ(breaches_of("GET /toys", "", "401 Who", ""), Words{});
  EXPECT_EQ(breaches_of("GET /toys", "", "417 No", "Key: k\r\nExpect: x\r\n"), Words{});
  EXPECT_EQ(breaches_of("GET /toys", "", "400 No", "Key: k\r\nContent-Length: x\r\n"), Words{});
  EXPECT_EQ(breaches_of("PUT /toys", "", "405 No\r\nAllow: GET"), Words{});
}

TEST(Tour, BreaksEachPartOfEachRequestOnce) {
  const InputSpec spec(spec_text(kShopApi));
  ToyTools toy;
  Words goals;
  for (const Words& requests : http_model(spec)->tour(toy.values)) goals.push_back(requests.back());
  using testing::Contains;
  EXPECT_THAT(goals, Contains("GET /toys HTTP/1.1\r\nHost: localhost\r\nKey: k\r\n\r\n"));
  EXPECT_THAT(goals, Contains("GET /toys HTTP/1.1\r\nHost: localhost\r\n\r\n"));
  EXPECT_THAT(goals, Contains(testing::StartsWith("TRACE /toys ")));
  EXPECT_THAT(goals, Contains(testing::StartsWith("GET /toys?all=x!")));
  EXPECT_THAT(goals, Contains(testing::HasSubstr(R"({"parts":[null)")));
  EXPECT_THAT(goals, Contains(testing::EndsWith(R"({"parts":[]})")));
}

TEST(KnownFaults, AreCommentsAtTheTopOfAScript) {
  const InputSpec spec(spec_text(kShopApi));
  const Conversation steps{{.message = "GET /toys HTTP/1.1\r\n\r\n"}};
  const Words faults{"GET /toys answered 500", "odd\nsend 1"};
  const std::string script = write_conversation(steps, spec, faults);
  EXPECT_EQ(parse_conversation(script, spec), steps);
  EXPECT_EQ(known_faults_in(script), faults);
  EXPECT_EQ(known_faults_in("\xef\xbb\xbf" + replaced(script, "\n", "\r\n\r\n")), faults);
  EXPECT_EQ(known_faults_in("GET /\n# known: a\n"), Words{});
}

}  // namespace
}  // namespace reprise

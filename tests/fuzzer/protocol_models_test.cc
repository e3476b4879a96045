#include <archive.h>
#include <archive_entry.h>
#include <google/protobuf/descriptor.pb.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/error.h"
#include "fuzzer/mutators/conversation_model.h"
#include "model/swagger.h"
#include "protocols/encoding.h"
#include "protocols/models/document.h"
#include "protocols/models/rest_requests.h"
#include "protocols/schema_check.h"
#include "tests/fuzzer/protocol_fixture.h"

namespace reprise {
namespace {

using namespace std::string_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kPetApi = R"("openapi":{"openapi":"3.0.3","paths":{
    "/pets":{"post":{"requestBody":{"content":{"application/json":{"schema":{"required":["age"],
        "properties":{"age":{"type":"integer"},"colour":{"enum":["tabby"]}}}}}}}},
    "/pets/{petId}":{"parameters":[{"name":"petId","in":"path"}],"delete":{}}}})";

constexpr const char* kFrameLayout = R"("protocol":"binary","field":[
    {"name":"magic","type":"bytes","size":2,"values":["RP"]},
    {"name":"size","type":"u16le","length_of":["magic","sum"]},
    {"name":"body","type":"bytes"},
    {"name":"sum","type":"u8","checksum":"xor","over":["magic","body"]}])";

std::unique_ptr<InputModel> model_for(const std::string& members) {
  return make_input_model({.workload = Workload::for_driver(spec_text(members))});
}

/// Most mutants must differ from the original and still be well formed, but not all.
void expect_mostly_valid(const std::vector<std::string>& mutants, const std::string& original,
                         const std::function<bool(const std::string&)>& is_valid) {
  const size_t valid = std::count_if(mutants.begin(), mutants.end(), is_valid);
  EXPECT_GT(valid, mutants.size() * 8 / 10);
  EXPECT_LT(valid, mutants.size());
  EXPECT_LT(size_t(std::count(mutants.begin(), mutants.end(), original)), mutants.size() / 5);
}

TEST(HttpModel, KeepsFramingAndJsonBodiesSound) {
  const InputSpec spec(spec_text(kPetApi));
  const std::string request = http_with_content(
      "POST /pets HTTP/1.1\r\nContent-Type: application/json\r\n\r\n", R"({"age":3,"a":["b"]})");
  const auto mutants = ToyTools().mutants(*http_model(spec), request);
  expect_mostly_valid(mutants, request, [](const std::string& text) {
    const HttpMessage parsed(text);
    return parsed.complete && text.ends_with(parsed.body) && Json::parse(parsed.body);
  });
  EXPECT_THAT(mutants, Contains(HasSubstr(R"("colour": "tabby")")));
}

TEST(HttpModel, CreatesAResourceBeforeUsingIt) {
  const InputSpec spec(spec_text(kPetApi));
  ToyTools toy;
  std::vector<std::string> starts;
  for (int i = 0; i < 50; ++i) {
    const std::vector<std::string> requests = http_model(spec)->generate(toy.values);
    EXPECT_TRUE(requests[0].starts_with("POST /pets "));
    EXPECT_TRUE(Json::parse(HttpMessage(requests[0]).body)["age"]);
    starts.emplace_back(HttpMessage(requests.back()).start_line);
  }
  EXPECT_THAT(starts, Contains("DELETE /pets/{{petId}} HTTP/1.1\r\n"));
}

TEST(HttpModel, WritesTheRequestsOfASwaggerFile) {
  const std::string api = openapi_from_swagger(R"({"swagger":"2.0","basePath":"/v1",
      "consumes":["*/*"],"parameters":{"id":{"name":"id","in":"query","required":true,"enum":[7]}},
      "definitions":{"Pet":{"required":["age"],"properties":{"age":{"enum":[3]}}}},
      "paths":{"/pets":{"parameters":[{"$ref":"#/parameters/id"}],
        "put":{"parameters":[{"name":"b","in":"body","schema":{"$ref":"#/definitions/Pet"}}]},
        "post":{"parameters":[{"name":"photo","in":"formData","type":"file","required":true}]}}}})",
                                               "api");
  const InputSpec spec(spec_text(R"("openapi":)" + api));
  ToyTools toy;
  std::vector<std::string> requests(50);
  for (std::string& request : requests) request = http_model(spec)->generate(toy.values)[0];
  EXPECT_THAT(requests, Contains(AllOf(HasSubstr("PUT /v1/pets?id=7 "), HasSubstr("\"age\""),
                                       HasSubstr("Content-Type: application/json"))));
  EXPECT_THAT(requests, Contains(AllOf(HasSubstr("multipart/form-data; boundary="),
                                       HasSubstr("name=\"photo\"; filename="))));
  EXPECT_THROW(openapi_from_swagger(R"({"swagger":"2.0","basePath":5})", "api"), UsageError);
}

TEST(Schema, GeneratesWhatItsCheckAccepts) {
  const Json root = Json::parse(R"({"allOf":[{"required":["n"],"properties":{
      "n":{"type":"integer","minimum":5,"maximum":9},"next":{"$ref":"#"}}},{"required":["s"],
      "properties":{"s":{"type":["string","null"],"minLength":6,"maxLength":7},
      "list":{"minItems":2,"items":{"oneOf":[{"const":1},{"type":"boolean"}]}}}}]})");
  ToyTools toy;
  for (int i = 0; i < 300; ++i) {
    const std::string text = Schema(root, root).generate(toy.values);
    ASSERT_TRUE(Json::parse(text)["n"]) << text;
    ASSERT_EQ(schema_violation(Json::parse(text), root, root), "") << text;
  }
}

TEST(Schema, ACustomResourceDefinitionGivesYamlObjects) {
  const InputSpec spec(spec_text(R"("protocol":"yaml","schema":{"kind":"CustomResourceDefinition",
      "spec":{"group":"a.test","names":{"kind":"Tab"},"versions":[{"name":"v1","schema":{
      "openAPIV3Schema":{"required":["spec"],"properties":{"spec":{"required":["ports"],
      "properties":{"ports":{"minItems":1,"items":{"const":80}}}}}}}}]}})"));
  ToyTools toy;
  const YAML::Node object = YAML::Load(document_model(spec)->generate(toy.values)[0]);
  EXPECT_EQ(object["apiVersion"].Scalar(), "a.test/v1");
  EXPECT_EQ(object["kind"].Scalar(), "Tab");
  EXPECT_TRUE(object["metadata"]["name"]);
  EXPECT_EQ(object["spec"]["ports"][0].Scalar(), "80");
}

TEST(DocumentModel, KeepsYamlSound) {
  const InputSpec spec(spec_text(R"("protocol":"yaml")"));
  const std::string yaml =
      "image:\n  tag: v1 # new\n  ports:\n  - 80\n  - a: 1\n    b: 2\non: true\n";
  expect_mostly_valid(ToyTools().mutants(*document_model(spec), yaml), yaml, [](const auto& text) {
    try {
      return YAML::Load(text).IsMap();
    } catch (const YAML::Exception&) {
      return false;
    }
  });
}

TEST(DocumentModel, KeepsCallsOnOneLine) {
  const InputSpec spec(spec_text(R"("protocol":"jsonrpc")"));
  const std::string call = "{\"id\":1,\"method\":\"add\",\"params\":[2,{\"a\":\"b\"}]}\n";
  expect_mostly_valid(ToyTools().mutants(*document_model(spec), call), call, [](const auto& text) {
    return Json::parse(text) && text.find('\n') == text.size() - 1;
  });
}

TEST(BinaryModel, MendsLengthsAndChecksums) {
  const InputSpec spec(spec_text(kFrameLayout));
  const std::string frame = "RP\6\0a\x65"s;
  EXPECT_EQ(parse_conversation(frame + frame, spec).size(), 2);
  expect_mostly_valid(ToyTools().mutants(*binary_model(spec), frame), frame, [](const auto& text) {
    char sum = 0;
    for (const char byte : text) sum ^= byte;
    return sum == 0 && decode_integer(text.substr(2, 2), false) == text.size();
  });
}

TEST(BinaryModel, MendsTheLengthOfTextInsideAField) {
  const InputSpec spec(spec_text(R"("protocol":"binary","field":[{"name":"a","type":"bytes"}])"));
  const auto framed = [](const std::string& text) {
    return "\xff"s + encode_integer(text.size(), 4) + text + std::string(-text.size() % 4, 0) +
           "\xfe";
  };
  EXPECT_THAT(ToyTools().mutants(*binary_model(spec), framed("<os>hvm</os>\n")),
              testing::Contains(framed("<admin>hvm</admin>\n")));
}

TEST(DnsModel, MendsCountsAndLabels) {
  const std::string query = "\0\1\1\0\0\1\0\0\0\0\0\0\3www\4test\0\0\1\0\1"s;
  expect_mostly_valid(ToyTools().mutants(*dns_model(), query), query, [](std::string_view text) {
    const auto count = [&](size_t index) { return decode_integer(text.substr(4 + 2 * index, 2)); };
    size_t at = 12;
    for (size_t record = 0; record < count(0) + count(1) + count(2) + count(3); ++record) {
      while (at < text.size() && text[at] > 0) at += 1 + text[at];
      if (at >= text.size()) return false;
      at += (text[at] == 0 ? 1 : 2) + 4;
      if (record < count(0)) continue;
      if (at + 6 > text.size()) return false;
      at += 6 + decode_integer(text.substr(at + 4, 2));
    }
    return at == text.size();
  });
}

TEST(SmtpModel, LeavesTheEndOfAMailAlone) {
  for (const std::string& mail : ToyTools().mutants(*smtp_model(), "To: a\r\n\r\nb\r\n.\r\n")) {
    ASSERT_THAT(mail, testing::EndsWith("\r\n.\r\n"));
  }
}

TEST(ProtobufModel, WritesWhatTheLibraryReads) {
  google::protobuf::FileDescriptorSet files;
  files.GetDescriptor()->file()->CopyTo(files.add_file());
  const std::string set = R"("descriptor_set":)" + json_quote(escaped(files.SerializeAsString()));
  const InputSpec spec(spec_text(set + R"(,"message":"google.protobuf.DescriptorProto")"));
  const google::protobuf::LogSilencer silencer;
  google::protobuf::DescriptorProto message;
  message.add_field()->set_name("a");
  const std::string seed = message.SerializeAsString();
  bool nested_enum_was_set = false;
  expect_mostly_valid(ToyTools().mutants(*protobuf_model(spec), seed), seed, [&](const auto& text) {
    const bool parsed = message.ParsePartialFromString(text);
    nested_enum_was_set |= message.field_size() == 1 && message.field(0).has_type();
    return parsed;
  });
  EXPECT_TRUE(nested_enum_was_set);
  EXPECT_THROW(model_for(set + R"(,"protocol":"protobuf","message":"Absent")"), UsageError);
}

TEST(ConversationModel, PutsSingleMessagesInEveryOrder) {
  const auto model = model_for(R"("protocol":"lines")");
  ToyTools toy;
  std::vector<std::string> results;
  for (int i = 0; i < 300; ++i) {
    Bytes input = to_bytes("a\n");
    model->splice(input, bytes_of("b\n"), toy.tools);
    model->splice(input, bytes_of("c\n"), toy.tools);
    results.emplace_back(text_of(input));
    model->mutate(input, toy.tools);
    results.emplace_back(text_of(input));
  }
  EXPECT_THAT(results, testing::IsSupersetOf({"a\nb\nc\n", "c\nb\na\n", "b\nc\na\n"}));
  EXPECT_THAT(results, Contains(HasSubstr("\npush 1\n")));
  EXPECT_THAT(model->reductions(bytes_of("a\nb\n")), ElementsAre(to_bytes("a\n"), to_bytes("b\n")));
}

TEST(ConversationModel, MakesPlayableInputsFromDamagedOnes) {
  std::vector<std::string> specs = {kPetApi, kFrameLayout};
  for (const char* protocol :
       {"raw", "lines", "http", "dns", "smtp", "jsonrpc", "yaml", "protobuf"}) {
    specs.push_back(R"("protocol":")"s + protocol + '"');
  }
  for (const std::string& members : specs) {
    const auto model = model_for(members);
    ToyTools toy;
    Bytes input;
    for (int i = 0; i < 1000; ++i) {
      if (input.size() > 2000) input.clear();
      if (toy.rng.one_in(4)) toy.tools.mutate_field(input, input.size() + 1);
      if (toy.rng.one_in(20)) input.resize(toy.rng.below(input.size()));
      model->mutate(input, toy.tools);
      model->splice(input, model->generate(toy.tools), toy.tools);
      ASSERT_THAT(model->import_seed(input), ElementsAre(input)) << members;
    }
  }
}

TEST(ConversationModel, RefusesANewerOrMistypedScript) {
  const auto model = model_for(R"("protocol":"http")");
  EXPECT_THROW(model->import_seed(bytes_of("reprise conversation 2\nsend 0\n")), UsageError);
  EXPECT_THROW(model->import_seed(bytes_of("reprise conversation 1\nsend 8\n")), UsageError);
}

std::string tcp_frame(bool to_server, uint32_t sequence, const std::string& data, int flags = 16) {
  const std::string ports = encode_integer(to_server ? 999 << 16 | 25 : 25 << 16 | 999, 4);
  return std::string(12, 'm') + "\x08\0\x45\0"s + encode_integer(40 + data.size(), 2) +
         "\0\0\x40\0\x40\6\0\0\x7f\0\0\1\x7f\0\0\1"s + ports + encode_integer(sequence, 4) +
         "\0\0\0\0\x50"s + char(flags) + std::string(6, '\0') + data + "padding";
}

TEST(PacketCapture, ReassemblesWhatTheClientSent) {
  const auto word = [](uint64_t value) { return encode_integer(value, 4, false); };
  const auto block = [&](uint32_t type, std::string body) {
    body.resize((body.size() + 3) & ~3);
    return word(type) + word(body.size() + 12) + body + word(body.size() + 12);
  };
  std::string pcap = word(0xa1b2c3d4) + std::string(16, '\0') + word(1);
  std::string pcapng =
      block(0x0a0d0d0a, word(0x1a2b3c4d) + std::string(12, '\0')) + block(1, word(1));
  for (const std::string& frame :
       {tcp_frame(true, ~0U, "", 2), tcp_frame(false, 5, "220\n"), tcp_frame(true, 2, "LO\n"),
        tcp_frame(true, 0, "EH"), tcp_frame(true, 0, "EH"), tcp_frame(false, 9, "250\n"),
        tcp_frame(true, 5, "QUIT\n")}) {
    const std::string record = word(0) + word(0) + word(frame.size()) + word(frame.size()) + frame;
    pcap += record;
    pcapng += block(6, word(0) + record);
  }
  const auto model = model_for(R"("protocol":"smtp")");
  for (const std::string& file : {pcap, pcapng}) {
    EXPECT_THAT(model->import_seed(bytes_of(file)), ElementsAre(to_bytes("EHLO\nQUIT\n")));
    EXPECT_THROW(model->import_seed(bytes_of(file).first(60)), UsageError);
  }
}

std::string gzipped(const std::string& contents) {
  std::string packed(contents.size() + 1000, '\0');
  size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_add_filter_gzip(writer);
  archive_write_set_format_raw(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, packed.data(), packed.size(), &size);
  archive_entry* entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  archive_write_header(writer, entry);
  archive_write_data(writer, contents.data(), contents.size());
  archive_entry_free(entry);
  archive_write_free(writer);
  return packed.substr(0, size);
}

TEST(PacketCapture, CompletesMessagesThatWereCutOrLost) {
  const auto word = [](uint64_t value) { return encode_integer(value, 4, false); };
  const std::string cut = "PUT /a HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\nsome text";
  const std::string last = "GET /b HTTP/1.1\r\n\r\n";
  std::string pcap = word(0xa1b2c3d4) + std::string(16, '\0') + word(1);
  constexpr size_t kSnapBytes = 54 + 30;
  for (const std::string& frame :
       {tcp_frame(true, 0, cut), tcp_frame(true, cut.size() + 40, last)}) {
    const std::string kept = frame.substr(0, kSnapBytes);
    pcap += word(0) + word(0) + word(kept.size()) + word(frame.size()) + kept;
  }
  const auto model = model_for(R"("protocol":"http")");
  for (const std::string& file : {pcap, gzipped(pcap)}) {
    EXPECT_THAT(model->import_seed(bytes_of(file)),
                ElementsAre(to_bytes("PUT /a HTTP/1.1\r\nHost: h\r\n\r\n" + last)));
  }
  const Bytes no_capture = to_bytes(gzipped(last));
  EXPECT_THAT(model->import_seed(no_capture), ElementsAre(no_capture));
}

}  // namespace
}  // namespace reprise

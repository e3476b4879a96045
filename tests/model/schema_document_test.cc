#include "model/schema_document.h"

#include <gtest/gtest.h>

#include "protocols/json.h"

namespace reprise {
namespace {

TEST(SchemaDocument, FollowsReferencesIntoOtherFilesAndBack) {
  const TemporaryFolder folder;
  write_file(folder.path() / "api.yaml", bytes_of("pet: {$ref: 'parts/pets.yaml#/Pet'}\nAge: 7"));
  write_file(folder.path() / "parts/pets.yaml",
             bytes_of("Pet: {name: {$ref: '#/Name'}, age: {$ref: '../api.yaml#/Age'}}\nName: Bo"));
  const std::string text = read_schema_document(folder.path() / "api.yaml");
  const Json root = Json::parse(text);
  const Json& pet = root["pet"].resolved(root);
  EXPECT_EQ(pet["name"].resolved(root).text, "Bo");
  EXPECT_EQ(pet["age"].resolved(root).text, "7");
}

}  // namespace
}  // namespace reprise

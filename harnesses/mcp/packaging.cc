// Workloads are packaged as OCI images and pushed to a registry: layers in chunks, whole or
// damaged, and manifests that name them, by several clients at once. What comes back must be what
// was pushed.
#include <openssl/sha.h>

#include <map>
#include <set>

#include "kit.h"

namespace {

constexpr char kManifestType[] = "application/vnd.oci.image.manifest.v1+json";

struct Repository {
  std::set<std::string> layers;  ///< The digests of those that may be there.
  /// The manifests that each tag may name: several, after pushes that overlapped.
  std::map<std::string, std::set<std::string>> tags;
};

const kit::Choice kRepositories("repository", "alice/web bob/web");
const kit::Choice kLayers("layer", "{} rootfs \\x00\\{5000} \\e");
const kit::Choice kDamage("damage", "none flipped cut-short repeated-chunk");
const kit::Choice kTags("tag", "latest v1");
const kit::Choice kVerbs("verb", "GET HEAD POST");
const kit::Choice kRoutes("route",
                          "_catalog?n=1 alice/web/tags/list alice/web/blobs/sha256:00 "
                          "alice/../bob/web/tags/list alice/web/blobs/uploads/x?_state=AA ...");
const kit::Choice kManifests(
    "manifest", R"({} {"schemaVersion":1,"fsLayers":[{}]} )"
                R"({"schemaVersion":2,"manifests":[{"digest":"sha256:0"}]} )"
                R"({"schemaVersion":2,"config":{"size":-1},"layers":[{"urls":["x"]}]} ...)");
const kit::Choice kTypes(
    "type",
    "oci.image.manifest.v1+json oci.image.index.v1+json "
    "docker.distribution.manifest.v2+json docker.distribution.manifest.v1+json");

std::map<std::string, Repository> repositories;

kit::Http& registry() {
  static kit::Http http = kit::http_at("registry");
  return http;
}

std::string digest_of(std::string_view bytes) {
  uint8_t digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digest);
  return "sha256:" + kit::hex({reinterpret_cast<char*>(digest), sizeof digest});
}

std::string route(const std::string& repository, const std::string& rest) {
  return "/v2/" + repository + '/' + rest;
}

std::string descriptor(const char* type, const std::string& bytes) {
  return kit::object({{"mediaType", kit::quote(kit::format("application/vnd.oci.image.%s", type))},
                      {"digest", kit::quote(digest_of(bytes))},
                      {"size", std::to_string(bytes.size())}});
}

std::string damaged(std::string layer, const std::string& damage) {
  if (damage == "repeated-chunk") return layer + layer.substr(layer.size() / 2);
  if (damage == "cut-short" && !layer.empty()) layer.pop_back();
  if (damage == "flipped" && !layer.empty()) layer[0] ^= 1;
  return layer;
}

void pull_layer(const std::string& repository, const std::string& digest) {
  const kit::Reply reply = registry().get(route(repository, "blobs/" + digest));
  if (!reply.ok()) return;
  KIT_CHECK("content-addressed", digest_of(reply.body) == digest, "%s has other contents",
            digest.c_str());
  KIT_CHECK("only-what-was-pushed", repositories[repository].layers.contains(digest),
            "%s serves %s, which it should not have", repository.c_str(), digest.c_str());
}

void pull_image(const std::string& repository, const std::string& tag) {
  const kit::Reply reply = registry().get(route(repository, "manifests/" + tag),
                                          {kit::format("Accept: %s", kManifestType)});
  if (kit::overlapped()) return;
  const std::set<std::string>& pushed = repositories[repository].tags[tag];
  KIT_CHECK("tag-names-last-push", reply.ok() ? pushed.contains(reply.body) : pushed.empty(),
            "%s:%s is not what was pushed", repository.c_str(), tag.c_str());
}

const kit::Setup kConnect("", [] { registry().connect(4); });

/// The number is how many chunks go ahead of the request that completes the upload.
const kit::Operation kUpload(
    "", "upload <repository> <layer> <0..2> <damage> &", [](const kit::Step& step) {
      const kit::Words octets = {"Content-Type: application/octet-stream"};
      const std::string digest = digest_of(step[1]);
      std::string rest = damaged(step[1], step[3]);
      if (rest == step[1]) repositories[step[0]].layers.insert(digest);
      const bool is_whole = rest == step[1];
      std::string location =
          registry().post(route(step[0], "blobs/uploads/"), "").header("Location");
      for (int64_t i = 0; i < step.number(2) && !location.empty(); ++i) {
        location = registry()
                       .call({"PATCH", location, rest.substr(0, rest.size() / 2), octets})
                       .header("Location");
        rest.erase(0, rest.size() / 2);
      }
      if (location.empty()) return;
      const auto ticket = registry().start({"PUT", location + "&digest=" + digest, rest, octets});
      step.then([=] {
        KIT_CHECK("content-addressed", !registry().finish(ticket).ok() || is_whole,
                  "a layer that is %s was accepted", step[3].c_str());
      });
    });

const kit::Operation kShare(
    "", "share <repository> <layer> <repository>", [](const kit::Step& step) {
      const std::string digest = digest_of(step[1]);
      if (repositories[step[0]].layers.contains(digest))
        repositories[step[2]].layers.insert(digest);
      registry().post(route(step[2], "blobs/uploads/?mount=" + digest + "&from=" + step[0]), "");
    });

const kit::Operation kDelete("", "delete <repository> <layer>", [](const kit::Step& step) {
  const bool is_deleted =
      registry().call({"DELETE", route(step[0], "blobs/" + digest_of(step[1]))}).ok();
  if (is_deleted && !kit::overlapped()) repositories[step[0]].layers.erase(digest_of(step[1]));
});

const kit::Operation kPush(
    "", "push <repository> <tag> <layer> <layer> &", [](const kit::Step& step) {
      const std::string manifest =
          kit::object({{"schemaVersion", "2"},
                       {"mediaType", kit::quote(kManifestType)},
                       {"config", descriptor("config.v1+json", step[2])},
                       {"layers", kit::array({descriptor("layer.v1.tar", step[3])})}});
      const auto ticket = registry().start({"PUT",
                                            route(step[0], "manifests/" + step[1]),
                                            manifest,
                                            {kit::format("Content-Type: %s", kManifestType)}});
      step.then([=] {
        if (!registry().finish(ticket).ok()) return;
        Repository& repository = repositories[step[0]];
        KIT_CHECK("no-missing-layer",
                  repository.layers.contains(digest_of(step[2])) &&
                      repository.layers.contains(digest_of(step[3])),
                  "%s:%s names a layer that is not there", step[0].c_str(), step[1].c_str());
        if (!kit::overlapped()) repository.tags[step[1]].clear();
        repository.tags[step[1]].insert(manifest);
      });
    });

const kit::Operation kPullLayer("", "pull-layer <repository> <layer>", [](const kit::Step& step) {
  pull_layer(step[0], digest_of(step[1]));
});

const kit::Operation kPull("", "pull <repository> <tag>",
                           [](const kit::Step& step) { pull_image(step[0], step[1]); });

const kit::Operation kPushRaw("", "push-raw <type> <manifest>", [](const kit::Step& step) {
  registry().call({"PUT",
                   route("alice/web", "manifests/raw"),
                   step[1],
                   {"Content-Type: application/vnd." + step[0]}});
});

const kit::Operation kRaw("", "raw <verb> <route>", [](const kit::Step& step) {
  registry().finish(registry().start_raw(registry().encode({step[0], "/v2/" + step[1]})));
});

const kit::Invariant kEveryTag("", kit::When::at_end, [] {
  for (const auto& [name, repository] : repositories) {
    for (const auto& [tag, manifests] : repository.tags) pull_image(name, tag);
  }
});

}  // namespace

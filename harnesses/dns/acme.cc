#include "acme.h"

#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace acme {
namespace {

constexpr int kCoordinateBytes = 32;

uint8_t* bytes_of(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

std::string sha256(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_Digest(text.data(), text.size(), bytes_of(digest), nullptr, EVP_sha256(), nullptr);
  return digest;
}

std::string fixed_width(const BIGNUM* number) {
  std::string bytes(kCoordinateBytes, '\0');
  BN_bn2binpad(number, bytes_of(bytes), kCoordinateBytes);
  return bytes;
}

template <typename Object>
std::string der_of(const Object* object, int (*encode)(const Object*, uint8_t**)) {
  std::string der(encode(object, nullptr), '\0');
  uint8_t* end = bytes_of(der);
  encode(object, &end);
  return der;
}

std::string es256(EVP_PKEY* key, std::string message) {
  uint8_t der[80];
  size_t size = sizeof der;
  EVP_MD_CTX* context = EVP_MD_CTX_new();
  EVP_DigestSignInit(context, nullptr, EVP_sha256(), nullptr, key);
  EVP_DigestSign(context, der, &size, bytes_of(message), message.size());
  EVP_MD_CTX_free(context);
  const uint8_t* start = der;
  ECDSA_SIG* pair = d2i_ECDSA_SIG(nullptr, &start, size);
  std::string signature = fixed_width(ECDSA_SIG_get0_r(pair)) + fixed_width(ECDSA_SIG_get0_s(pair));
  ECDSA_SIG_free(pair);
  return signature;
}

}  // namespace

std::string base64url(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(bytes_of(text), reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  std::erase(text, '=');
  for (char& digit : text) {
    if (digit == '+') digit = '-';
    if (digit == '/') digit = '_';
  }
  return text;
}

Key::Key() : key_(EVP_EC_gen("P-256")) {}

std::string Key::jwk() const {
  const auto coordinate = [&](const char* name) {
    BIGNUM* number = nullptr;
    EVP_PKEY_get_bn_param(key_, name, &number);
    const std::string bytes = fixed_width(number);
    BN_free(number);
    return kit::quote(base64url(bytes));
  };
  // In the order that a thumbprint needs.
  return kit::object({{"crv", R"("P-256")"},
                      {"kty", R"("EC")"},
                      {"x", coordinate("qx")},
                      {"y", coordinate("qy")}});
}

std::string Key::sign(const std::string& identity, const std::string& nonce, const std::string& url,
                      const std::string& payload) const {
  const std::string header = base64url(R"({"alg":"ES256",)" + identity + R"(,"nonce":)" +
                                       kit::quote(nonce) + R"(,"url":)" + kit::quote(url) + '}');
  const std::string signature = es256(key_, header + '.' + base64url(payload));
  return kit::object({{"protected", kit::quote(header)},
                      {"payload", kit::quote(base64url(payload))},
                      {"signature", kit::quote(base64url(signature))}});
}

std::string Key::proof(const std::string& token) const {
  return base64url(sha256(token + '.' + base64url(sha256(jwk()))));
}

std::string Key::request_for(const kit::Words& names) const {
  GENERAL_NAMES* list = GENERAL_NAMES_new();
  for (const std::string& name : names) {
    ASN1_IA5STRING* text = ASN1_IA5STRING_new();
    ASN1_STRING_set(text, name.data(), name.size());
    GENERAL_NAME* entry = GENERAL_NAME_new();
    GENERAL_NAME_set0_value(entry, GEN_DNS, text);
    sk_GENERAL_NAME_push(list, entry);
  }
  STACK_OF(X509_EXTENSION)* extensions = nullptr;
  X509V3_add1_i2d(&extensions, NID_subject_alt_name, list, 0, X509V3_ADD_DEFAULT);
  X509_REQ* request = X509_REQ_new();
  X509_REQ_add_extensions(request, extensions);
  X509_REQ_set_pubkey(request, key_);
  X509_REQ_sign(request, key_, EVP_sha256());
  std::string der = der_of(request, i2d_X509_REQ);
  X509_REQ_free(request);
  sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free);
  GENERAL_NAMES_free(list);
  return der;
}

Certificate read_certificate(const std::string& pem) {
  BIO* source = BIO_new_mem_buf(pem.data(), pem.size());
  X509* x509 = PEM_read_bio_X509(source, nullptr, nullptr, nullptr);
  BIO_free(source);
  if (x509 == nullptr) return {};
  Certificate certificate{der_of(x509, i2d_X509), {}};
  auto* list =
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(x509, NID_subject_alt_name, nullptr, nullptr));
  for (int i = 0; i < sk_GENERAL_NAME_num(list); ++i) {
    const GENERAL_NAME* entry = sk_GENERAL_NAME_value(list, i);
    if (entry->type != GEN_DNS) continue;
    const ASN1_IA5STRING* name = entry->d.dNSName;
    certificate.names.emplace_back(name->data, name->data + name->length);
  }
  GENERAL_NAMES_free(list);
  X509_free(x509);
  return certificate;
}

}  // namespace acme

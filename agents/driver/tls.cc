#include "agents/driver/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "agents/driver/guest_calls.h"
#include "agents/driver/guest_files.h"
#include "base/error.h"
#include "protocols/encoding.h"

namespace reprise {
namespace {

/// The most that one record holds, so that a read leaves nothing behind where poll cannot see it.
constexpr size_t kRecordBytes = 16 << 10;

std::string openssl_reason() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "the service hung up or fell silent";
}

SSL_CTX* new_client_context() {
  // The image's own configuration is for its own build of OpenSSL.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return SSL_CTX_new(TLS_client_method());
}

class TlsLink : public Link {
 public:
  TlsLink(int fd, SSL_CTX* context, const std::string& server_name)
      : Link(fd, fd), session_(SSL_new(context), SSL_free) {
    SSL_set_fd(session_.get(), fd);
    SSL_set_tlsext_host_name(session_.get(), server_name.c_str());
    SSL_connect(session_.get());
  }

  bool is_secure() const { return SSL_is_init_finished(session_.get()) == 1; }

  /// True if it needs more from the peer.
  bool continue_handshake() {
    const int result = SSL_connect(session_.get());
    return result != 1 && is_waiting(result);
  }

  ssize_t send(std::string_view bytes) override {
    if (!flush_backlog()) {
      backlog_ += bytes;
      return std::ssize(bytes);
    }
    size_t count = 0;
    const int result = SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count);
    if (result == 1) return static_cast<ssize_t>(count);
    errno = is_waiting(result) ? EAGAIN : EPIPE;
    return -1;
  }

  Arrival receive(std::string& reply, int /*events*/, std::span<char> scratch) override {
    const bool was_secure = is_secure();
    for (size_t total = 0, count = 0; total < scratch.size(); total += count) {
      const int result = SSL_read_ex(session_.get(), scratch.data(), kRecordBytes, &count);
      if (result == 1) {
        reply.append(scratch.data(), count);
        continue;
      }
      if (!is_waiting(result)) return Arrival::closed;
      if (flush_backlog() && write_fd_ < 0) say_goodbye();
      return was_secure ? Arrival::all : Arrival::more;
    }
    return Arrival::more;
  }

  void end_writing() override {
    write_fd_ = -1;
    if (flush_backlog()) say_goodbye();
  }

 private:
  bool is_waiting(int result) const {
    const int error = SSL_get_error(session_.get(), result);
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
  }

  /// True if nothing is left, and the handshake is done.
  bool flush_backlog() {
    ERR_clear_error();
    if (!is_secure() && SSL_connect(session_.get()) != 1) return false;
    for (size_t count = 0; !backlog_.empty(); backlog_.erase(0, count)) {
      if (SSL_write_ex(session_.get(), backlog_.data(), backlog_.size(), &count) != 1) return false;
    }
    return true;
  }

  void say_goodbye() {
    if ((SSL_get_shutdown(session_.get()) & SSL_SENT_SHUTDOWN) != 0) return;
    SSL_shutdown(session_.get());
    shutdown(read_fd_, SHUT_WR);
  }

  std::unique_ptr<SSL, void (*)(SSL*)> session_;
  std::string backlog_;
};

void use_certificate(SSL_CTX* context, const std::string& pem) {
  const auto reader = [&] {
    return std::unique_ptr<BIO, int (*)(BIO*)>(
        BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  };
  const auto chain = reader();
  X509* own = PEM_read_bio_X509(chain.get(), nullptr, nullptr, nullptr);
  EVP_PKEY* key = PEM_read_bio_PrivateKey(reader().get(), nullptr, nullptr, const_cast<char*>(""));
  const bool fits = own != nullptr && key != nullptr &&
                    SSL_CTX_use_cert_and_key(context, own, key, nullptr, 1) == 1;
  X509_free(own);
  EVP_PKEY_free(key);
  if (!fits) throw UsageError("tls_certificate must hold a certificate and its plain key, as PEM");
  while (X509* issuer = PEM_read_bio_X509(chain.get(), nullptr, nullptr, nullptr)) {
    SSL_CTX_add0_chain_cert(context, issuer);
  }
  ERR_clear_error();
}

std::string server_name_of(const InputSpec& spec) {
  const std::string& host = spec.table["host"].text;
  const bool is_address = host.find_first_not_of("0123456789.") == kNowhere || contains(host, ":");
  return is_address ? "localhost" : host;
}

bool has_data(int fd, uint64_t patience_ms) {
  pollfd data{.fd = fd, .events = POLLIN};
  return poll(&data, 1, static_cast<int>(patience_ms)) == 1;
}

/// A handshake or an alert.
bool answers_with_record(int fd) {
  std::array<char, 2> start{};
  return recv(fd, start.data(), start.size(), MSG_PEEK) == 2 &&
         (start[0] == 22 || start[0] == 21) && start[1] == 3;
}

}  // namespace

bool may_speak_tls(const InputSpec& spec) {
  constexpr uint16_t kUsualPorts[] = {443, 465, 636, 853, 990, 993, 995, 6443, 8443, 8883, 9443};
  if (spec.table["tls"]) return spec.table["tls"].is_true();
  if (spec.transport == Transport::udp) return false;
  const auto is_https = [](const Json& server) { return server["url"].text.starts_with("https:"); };
  const Json& servers = spec.table["openapi"]["servers"];
  return spec.table["tls_certificate"] ||
         (spec.transport == Transport::tcp &&
          (std::ranges::count(kUsualPorts, spec.port) != 0 ||
           std::any_of(servers.begin(), servers.end(), is_https) || guest_has_key_file()));
}

TlsClient::TlsClient(const InputSpec& spec)
    : spec_(spec), context_(new_client_context(), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_security_level(context, 0);
  SSL_CTX_set_cipher_list(context, "ALL");
  SSL_CTX_set_options(context, SSL_OP_LEGACY_SERVER_CONNECT | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  if (spec.protocol == Protocol::http) {
    constexpr unsigned char kHttp1[] = "\x08http/1.1";
    SSL_CTX_set_alpn_protos(context, kHttp1, sizeof kHttp1 - 1);
  }
  if (const Json& pem = spec.table["tls_certificate"])
    use_certificate(context, unescaped(pem.text));
}

std::unique_ptr<Link> TlsClient::secure(int fd) const {
  return std::make_unique<TlsLink>(fd, context_.get(), server_name_of(spec_));
}

TlsClient::Trial TlsClient::try_on(int fd) const {
  constexpr uint64_t kRestMs = 1000;
  auto link = std::make_unique<TlsLink>(fd, context_.get(), server_name_of(spec_));
  // A plain service may be waiting for the rest of a message. One with TLS answers all the same.
  const bool is_slow = !has_data(fd, spec_.reply_ms);
  if (is_slow) shutdown(fd, SHUT_WR);
  const bool speaks_tls = has_data(fd, spec_.start_ms) && answers_with_record(fd);
  if (is_slow || !speaks_tls) {
    shutdown(fd, SHUT_WR);
    wait_until_idle(0, kRestMs);
    return {speaks_tls};
  }
  while (link->continue_handshake() && has_data(fd, spec_.start_ms)) continue;
  if (link->is_secure()) return {true, std::move(link)};
  throw UsageError("the service speaks TLS, but the handshake fails: " + openssl_reason() +
                   "; if it wants a client's certificate, set tls_certificate");
}

}  // namespace reprise

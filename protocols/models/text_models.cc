// Protocols with no more structure than lines and words.

#include "base/text.h"
#include "protocols/models/message_model.h"

namespace reprise {
namespace {

constexpr std::string_view kWordSeparators = " \t=:,;<>@\"\r\n";

constexpr std::string_view kSmtpCommands =
    "EHLO localhost|HELO [127.0.0.1]|MAIL FROM:<>|MAIL FROM:<a@localhost> SIZE=100 BODY=8BITMIME|"
    "MAIL FROM:<\"a b\"@localhost> RET=HDRS ENVID=a+2Bb AUTH=<> SMTPUTF8|RCPT TO:<postmaster>|"
    "RCPT TO:<@a,@b:root@localhost> NOTIFY=SUCCESS,DELAY ORCPT=rfc822;a@b|RCPT TO:<a%b@[IPv6:::1]>|"
    "DATA|BDAT 6\r\nabcd|BDAT 0 LAST|RSET|NOOP|HELP|VRFY root|EXPN root|ETRN localhost|STARTTLS|"
    "AUTH PLAIN AGEAYQ==|AUTH LOGIN|AUTH CRAM-MD5|YQ==|*|QUIT";

constexpr std::string_view kMailLines =
    "From: \"A\" (b) <a@localhost>|To: group: a@localhost, b;|Cc: <@a:b@c>|Message-ID: <1@a>|"
    "Subject: =?utf-8?Q?a=C3=A9?= =?utf-8?B?YQ==?=|Date: Thu, 29 Feb 2024 12:00:00 +0000|"
    "Received: from a by b; Thu, 29 Feb 2024 12:00:00 +0000|MIME-Version: 1.0|\tfolded|"
    "Content-Type: multipart/mixed; boundary=\"a\"|Content-Transfer-Encoding: base64|"
    "Content-Disposition: attachment; filename*0*=utf-8''a|--a|--a--||..|From a";

class RawModel : public MessageModel {
 public:
  std::vector<std::string> generate(Values& values) const override {
    return {values.scrambled(values.awkward())};
  }

  void mutate(std::string& message, std::string_view donor, Values& values) const override {
    if (donor != message && values.rng.one_in(2)) {
      message.resize(values.rng.below(message.size() + 1));
      message += donor.substr(values.rng.below(donor.size() + 1));
    } else {
      message = values.scrambled(message);
    }
  }
};

class LinesModel : public MessageModel {
 public:
  std::vector<std::string> generate(Values& values) const override {
    std::string line = values.keyword();
    if (values.rng.one_in(2)) line += " " + values.changed(values.word());
    return {line + "\n"};
  }

  /// The line keeps its ending.
  void mutate(std::string& message, std::string_view donor, Values& values) const override {
    const std::string_view line =
        std::string_view(message).substr(0, message.find_last_not_of("\r\n") + 1);
    replace_part(message, line,
                 values.rng.one_in(6) ? values.scrambled(line)
                                      : values.with_word_changed(line, donor, kWordSeparators));
    if (!message.ends_with('\n')) message += '\n';
  }
};

/// A message is a command, or the text of a mail up to its final dot.
class SmtpModel : public LinesModel {
 public:
  std::vector<std::string> generate(Values& values) const override {
    if (!values.rng.one_in(4)) return {values.pick(kSmtpCommands) + "\r\n"};
    std::string mail;
    for (uint64_t lines = values.rng.below(6); lines > 0; --lines) {
      mail += values.pick(kMailLines) + "\r\n";
    }
    return {"EHLO localhost\r\n", "MAIL FROM:<a@localhost>\r\n", "RCPT TO:<root@localhost>\r\n",
            "DATA\r\n", mail + "\r\ntext\r\n.\r\n"};
  }

  void mutate(std::string& message, std::string_view donor, Values& values) const override {
    const size_t end = message.rfind("\n.");
    if (end == kNowhere) {
      // Most changes spare the verb, without which nothing else is read.
      const size_t verb = values.rng.one_in(8) ? 0 : message.find_first_of(" :") + 1;
      std::string arguments = message.substr(verb);
      LinesModel::mutate(arguments, donor, values);
      message.replace(verb, kNowhere, arguments);
    } else if (values.rng.one_in(3)) {
      const size_t line = message.rfind('\n', values.rng.below(end + 1)) + 1;
      message.insert(line, values.pick(kMailLines) + "\r\n");
    } else {
      std::string text = message.substr(0, end + 1);
      LinesModel::mutate(text, donor, values);
      message.replace(0, end + 1, text);
    }
  }
};

}  // namespace

std::unique_ptr<MessageModel> raw_model() { return std::make_unique<RawModel>(); }
std::unique_ptr<MessageModel> lines_model() { return std::make_unique<LinesModel>(); }
std::unique_ptr<MessageModel> smtp_model() { return std::make_unique<SmtpModel>(); }

}  // namespace reprise

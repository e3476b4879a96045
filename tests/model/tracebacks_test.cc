#include "model/tracebacks.h"

#include <gmock/gmock.h>

namespace reprise {
namespace {

std::string reported_by_service(const std::string& output, const std::string& spec = "{}") {
  Outcome outcome{.output = output};
  report_traceback(outcome, {.workload = Workload::for_driver(spec)});
  return outcome.message;
}

constexpr char kNodeError[] =
    "SyntaxError: Unexpected end\n    at JSON.parse (<anonymous>)\n"
    "    at readBytes (node:internal/x:4:1)\n    at Shop.pay (file:///srv/shop.js:12:9)\n"
    "    at /srv/main.js:3:1\n";
constexpr char kJavaFrames[] =
    "java.lang.RuntimeException: wrapped\n\tat shop.Main.run(Main.java:30)\n"
    "Caused by: java.lang.NumberFormatException: For input string: \"x\"\n"
    "\tat java.base/java.lang.Integer.parseInt(Integer.java:668)\n"
    "\tat shop.Till.pay(Till.java:12)\n\t... 1 more\n";
constexpr char kHandledInPython[] =
    "Traceback (most recent call last):\n  File \"/app.py\", line 9, in pay\n    int(sum)\n"
    "ValueError: x\n";

TEST(Traceback, OfEachRuntimeNamesTheOriginalFault) {
  const std::pair<std::string, std::string> cases[] = {
      {kNodeError + std::string("\nNode.js v20.1.0\n"),
       "uncaught SyntaxError in Shop.pay at /srv/shop.js:12"},
      {"/srv/a.js:7\nthrow 5\n^\n5\n(Use `node --trace-uncaught ...` to show where)\n",
       "uncaught exception at /srv/a.js:7"},
      {"Exception in thread \"pool-1\" " + std::string(kJavaFrames),
       "uncaught java.lang.NumberFormatException in shop.Till.pay at Till.java:12"},
      {"Unhandled exception. System.FormatException: x\n   at System.Number.Throw()\n"
       "   at Till.Pay(Int32 sum) in /src/Till.cs:line 12\n",
       "uncaught System.FormatException in Till.Pay at /src/Till.cs:12"},
      {"/app.rb:3:in `pay': no funds (Shop::Broke)\n\tfrom /app.rb:7:in `<main>'\n",
       "uncaught Shop::Broke in pay at /app.rb:3"},
      {"PHP Fatal error:  Uncaught TypeError: x in y in /app.php:3\nStack trace:\n"
       "#0 /app.php(7): pay('a')\n#1 {main}\n",
       "uncaught TypeError in pay at /app.php:3"},
      {"lua5.4: app.lua:3: x\nstack traceback:\n\t[C]: in function 'error'\n"
       "\tapp.lua:3: in function 'pay'\n",
       "uncaught lua-error in pay at app.lua:3"}};
  for (const auto& [output, message] : cases) EXPECT_EQ(reported_by_service(output), message);
}

TEST(Traceback, ThatTheProgramHandledCountsOnlyAsItsLastWords) {
  for (const std::string output :
       {kNodeError, kJavaFrames, kHandledInPython, "no funds at /app.pl line 3.\n"}) {
    EXPECT_EQ(reported_by_service(output), "") << output;
    EXPECT_NE(reported_by_service(output, R"({"tracebacks":true})"), "") << output;
    EXPECT_TRUE(last_traceback(output + "[driver] 0: closed\n")) << output;
    EXPECT_FALSE(last_traceback(output + "one\ntwo\nthree\nfour\nfive\n")) << output;
  }
}

TEST(Traceback, RaisedInAHandlerLeadsBackToTheFirst) {
  EXPECT_EQ(reported_by_service(
                kHandledInPython +
                std::string("\nDuring handling of the above exception, another occurred:\n\n"
                            "Traceback (most recent call last):\n"
                            "  File \"/app.py\", line 20, in <module>\nKeyError: 1\n")),
            "uncaught ValueError in pay at /app.py:9");
}

TEST(Traceback, FailsAHarnessOnlyWithAFailingExitCode) {
  const std::string panic = "panic: x\n\ngoroutine 1 [running]:\nmain.main()\n\t/m.go:9 +0x1\n";
  const auto verdict_for = [](int code, const std::string& output) {
    Outcome outcome{.code = code, .output = output};
    report_traceback(outcome, {});
    return std::pair(outcome.verdict, outcome.code);
  };
  EXPECT_EQ(verdict_for(2, panic), std::pair(Verdict::crash, 2));
  EXPECT_EQ(verdict_for(0, panic), std::pair(Verdict::ok, 0));
  EXPECT_EQ(verdict_for(2, "bad input\n"), std::pair(Verdict::ok, 0));
}

}  // namespace
}  // namespace reprise

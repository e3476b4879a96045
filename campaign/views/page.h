#pragma once

#include <string>
#include <vector>

/// A page as headings, sentences and tables. All of its strings are text: none becomes markup.
namespace reprise::campaign {

struct Cell {
  Cell(std::string words, std::string address = "")
      : text(std::move(words)), link(std::move(address)) {}
  Cell(const char* words) : text(words) {}

  /// Aligned to the right, with commas between thousands.
  static Cell number(uint64_t value);
  static Cell figure(std::string words);
  /// A state, a status or a priority, in a colour that suits it.
  static Cell badge(std::string word);
  /// A small line chart, oldest value first.
  static Cell chart(std::vector<double> values);

  std::string text;
  std::string link;  ///< Relative, or http(s).
  std::string style;
  std::vector<double> trend;
};

struct Section {
  std::string heading;
  std::vector<std::string> paragraphs;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

/// A section with neither paragraphs nor rows is left out.
struct Page {
  std::string title;
  std::vector<Section> sections;
  bool refreshes = false;
};

std::string page_html(const Page& page);
std::string page_markdown(const Page& page);
std::string page_text(const Page& page);

/// As "93.1%", or "" if `total` is 0.
std::string percent_text(uint64_t part, uint64_t total);

}  // namespace reprise::campaign

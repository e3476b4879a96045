#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/html/parts.h"

namespace reprise {
namespace {

constexpr double kChartLeft = 48;
constexpr double kChartRight = 508;
constexpr double kChartTop = 10;
constexpr double kChartBottom = 140;

/// 1, 2 or 5 times a power of ten, such that four steps reach `most`.
double tick_step(double most) {
  const double power = std::pow(10, std::floor(std::log10(std::max(most / 4, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (4 * factor * power >= most) return factor * power;
  }
  return 10 * power;
}

std::string short_number(double value) {
  if (value >= 1e6) return fmt::format("{:g}M", value / 1e6);
  return value >= 1e3 ? fmt::format("{:g}k", value / 1e3) : fmt::format("{:g}", value);
}

std::string coordinate(double value) { return fmt::format("{:.1f}", value); }

}  // namespace

Markup time_chart(const std::vector<std::pair<double, double>>& points, std::string_view title) {
  const auto is_sane = [](const auto& point) { return std::abs(point.second) < 1e18; };
  if (points.empty() || !std::ranges::all_of(points, is_sane)) return {};
  double last_s = 1;
  double most = 1;
  for (const auto& [seconds, value] : points) {
    last_s = std::max(last_s, seconds);
    most = std::max(most, value);
  }
  const double step = tick_step(most);
  const int steps = static_cast<int>(std::ceil(most / step));
  const auto x = [&](double s) {
    return coordinate(kChartLeft + (kChartRight - kChartLeft) * s / last_s);
  };
  const auto y = [&](double value) {
    return coordinate(kChartBottom - (kChartBottom - kChartTop) * value / (steps * step));
  };

  Markup axes;
  for (int i = 0; i <= steps; ++i) {
    axes +=
        markup(R"(<path class=grid d="M{} {}H{}"/><text x=40 y={} dy=4 text-anchor=end>{}</text>)",
               x(0), y(i * step), x(last_s), y(i * step), short_number(i * step));
  }
  const auto [unit_s, unit] = last_s >= 7200  ? std::pair(3600.0, "h")
                              : last_s >= 180 ? std::pair(60.0, "min")
                                              : std::pair(1.0, "s");
  const double time_step = tick_step(last_s / unit_s / 1.5);
  for (int i = 0; i * time_step * unit_s <= last_s; ++i) {
    axes += markup("<text x={} y=158 text-anchor=middle>{} {}</text>", x(i * time_step * unit_s),
                   short_number(i * time_step), unit);
  }

  std::string line;
  for (const auto& [seconds, value] : points) line += x(seconds) + "," + y(value) + " ";
  return markup(R"(<svg viewBox="0 0 530 164" role=img aria-label="{}">{}
<polygon class=area points="{}{},{} {},{}"/><polyline class=line points="{}"/>
<circle class=dot cx={} cy={} r=3 /></svg>)",
                title, axes, line, x(points.back().first), y(0), x(points.front().first), y(0),
                line, x(points.back().first), y(points.back().second));
}

}  // namespace reprise

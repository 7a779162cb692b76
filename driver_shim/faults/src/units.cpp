#include <misfire/detail/units.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <span>

#include "parsing.h"

namespace misfire::detail {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
constexpr std::uint64_t kGiB = 1024 * kMiB;
constexpr std::uint64_t kTiB = 1024 * kGiB;
constexpr std::uint64_t kSecond = 1'000'000'000;

// Printing takes the first unit that divides a value, so the spellings after the factor 1 are only read.
constexpr Unit kSizeUnits[] = {{"TiB", kTiB},
                               {"GiB", kGiB},
                               {"MiB", kMiB},
                               {"KiB", kKiB},
                               {"", 1},
                               {"B", 1},
                               {"K", kKiB},
                               {"M", kMiB},
                               {"G", kGiB},
                               {"T", kTiB},
                               {"KB", 1'000},
                               {"MB", 1'000'000},
                               {"GB", 1'000'000'000},
                               {"TB", 1'000'000'000'000}};
constexpr Unit kDurationUnits[] = {{"h", 3600 * kSecond}, {"m", 60 * kSecond}, {"s", kSecond},
                                   {"ms", 1'000'000},     {"us", 1'000},       {"ns", 1},
                                   {"min", 60 * kSecond}, {"sec", kSecond},    {"\u00b5s", 1'000}};

/// A decimal number times its unit, in integers so that large values stay exact.
text::Parsed<std::uint64_t> parse_quantity(std::string_view written, std::span<const Unit> units,
                                           std::uint64_t limit, std::string_view expectation) {
  const std::string_view number = written.substr(0, written.find_first_not_of("0123456789."));
  const std::string unit_name = text::lower(text::trim(written.substr(number.size())));
  const auto unit = std::ranges::find(units, unit_name, [](const Unit& u) { return text::lower(u.name); });
  const std::string_view whole = number.substr(0, number.find('.'));
  const std::string_view fraction = number.substr(std::min(whole.size() + 1, number.size()));
  if (unit == units.end() || !text::is_digits(std::string{whole} + std::string{fraction})) {
    return text::refuse(text::cite(written) + " is not " + std::string{expectation});
  }

  std::uint64_t part = 0;
  for (std::size_t place = fraction.size(); place > 0; --place) {
    part = (part + static_cast<std::uint64_t>(fraction[place - 1] - '0') * unit->factor) / 10;
  }
  const auto count = whole.empty() ? text::Parsed<std::uint64_t>{0} : parse_natural(whole);
  if (!count || *count > (limit - part) / unit->factor)
    return text::refuse(text::cite(written) + " is too large");
  return *count * unit->factor + part;
}

std::string quantity_text(std::uint64_t value, std::span<const Unit> units) {
  if (value == 0) return "0";
  const Unit& unit = *std::ranges::find_if(units, [&](const Unit& u) { return value % u.factor == 0; });
  return std::to_string(value / unit.factor) + std::string{unit.name};
}

}  // namespace

tl::expected<std::uint64_t, std::string> parse_natural(std::string_view text) {
  text = text::trim(text);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const std::string_view digits = text.substr(hexadecimal ? 2 : 0);
  const char* const end = digits.data() + digits.size();
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, value, hexadecimal ? 16 : 10);
  if (error == std::errc::invalid_argument || stop != end) {
    return text::refuse(text::cite(text) + " is not a whole number of 0 or more");
  }
  if (error != std::errc{}) return text::refuse(text::cite(text) + " is too large");
  return value;
}

tl::expected<std::uint64_t, std::string> parse_size(std::string_view text) {
  text = text::trim(text);
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_natural(text);
  return parse_quantity(text, kSizeUnits, std::numeric_limits<std::uint64_t>::max(),
                        "a size, such as 4096, 64KiB or 1.5GB");
}

tl::expected<std::chrono::nanoseconds, std::string> parse_duration(std::string_view text) {
  using std::chrono::nanoseconds;
  text = text::trim(text);
  if (text == "0") return nanoseconds{0};
  // The very largest value is left free to mean "forever".
  constexpr auto kLimit = static_cast<std::uint64_t>(nanoseconds::max().count() - 1);
  return parse_quantity(text, kDurationUnits, kLimit,
                        "a duration: a number with a unit of ns, us, ms, s, m or h")
      .map([](std::uint64_t count) { return nanoseconds{static_cast<nanoseconds::rep>(count)}; });
}

std::string size_text(std::uint64_t bytes) { return quantity_text(bytes, kSizeUnits); }

std::string duration_text(std::chrono::nanoseconds duration) {
  return quantity_text(static_cast<std::uint64_t>(duration.count()), kDurationUnits);
}

}  // namespace misfire::detail

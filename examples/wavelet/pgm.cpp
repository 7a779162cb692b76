#include "pgm.h"

#include <fmt/core.h>

#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <optional>

namespace wavelet {
namespace {

constexpr unsigned kLargestMaximum = 65535;

void skip_blanks_and_comments(std::istream& in) {
  for (int next = in.peek(); next == '#' || std::isspace(next) != 0; next = in.peek()) {
    in.get();
    while (next == '#' && in.peek() != '\n' && in.peek() != '\r' && in.good()) in.get();
  }
}

/// Empty if no number comes next. One that is too large gives the largest unsigned.
std::optional<unsigned> read_number(std::istream& in) {
  skip_blanks_and_comments(in);
  if (std::isdigit(in.peek()) == 0) return std::nullopt;
  std::uint64_t value = 0;
  while (std::isdigit(in.peek()) != 0) {
    value = std::min<std::uint64_t>(value * 10 + static_cast<unsigned>(in.get() - '0'),
                                    std::numeric_limits<unsigned>::max());
  }
  return static_cast<unsigned>(value);
}

tl::expected<unsigned, std::string> read_field(std::istream& in, const char* name, unsigned most) {
  const std::optional<unsigned> value = read_number(in);
  if (!value) return tl::unexpected{fmt::format("the header has no {}", name)};
  if (*value == 0 || *value > most)
    return tl::unexpected{fmt::format("the {} must be from 1 to {}", name, most)};
  return *value;
}

std::optional<unsigned> read_binary_sample(std::streambuf& in, unsigned maximum) {
  unsigned value = 0;
  for (int bytes = maximum > 255 ? 2 : 1; bytes > 0; --bytes) {
    const int byte = in.sbumpc();
    if (byte == EOF) return std::nullopt;
    value = value << 8 | static_cast<unsigned>(byte);
  }
  return value;
}

/// One blank ends a binary file's header; what follows is data even if it looks like more. A header that
/// ends in CR LF is told from one whose first sample is 10 by the length of what is left.
void skip_end_of_header(std::istream& in, std::size_t data_bytes) {
  if (in.get() != '\r' || in.peek() != '\n') return;
  const std::streamoff here = in.tellg();
  if (here < 0) return;
  const std::streamoff left = in.seekg(0, std::ios::end).tellg() - here;
  in.seekg(static_cast<std::size_t>(left) == data_bytes ? here : here + 1);
}

}  // namespace

tl::expected<Image, std::string> read_pgm(std::istream& in) {
  // Editors put a byte-order mark before a plain file.
  if (in.peek() == 0xEF) in.ignore(3);
  const int letter = in.get();
  const int form = in.get();
  if (letter != 'P' || (form != '2' && form != '5')) {
    return tl::unexpected{std::string{"it is not a PGM image, which starts with P5 or P2"}};
  }
  using misfire::kernels::kMaxSide;
  const auto width = read_field(in, "width", kMaxSide);
  if (!width) return tl::unexpected{width.error()};
  const auto height = read_field(in, "height", kMaxSide);
  if (!height) return tl::unexpected{height.error()};
  const auto maximum = read_field(in, "maximum value", kLargestMaximum);
  if (!maximum) return tl::unexpected{maximum.error()};

  // The samples grow as they are read, so a false header cannot ask for much memory.
  Image image{{*width, *height}};
  const std::size_t count = image.size.samples();
  if (form == '5') skip_end_of_header(in, count * (*maximum > 255 ? 2 : 1));
  for (std::size_t index = 0; index < count; ++index) {
    const std::optional<unsigned> value =
        form == '5' ? read_binary_sample(*in.rdbuf(), *maximum) : read_number(in);
    if (!value) return tl::unexpected{fmt::format("it has only {} of its {} samples", index, count)};
    if (*value > *maximum) {
      return tl::unexpected{
          fmt::format("sample {} is {}, above the maximum of {}", index + 1, *value, *maximum)};
    }
    image.samples.push_back(static_cast<std::int32_t>(*value));
  }
  return image;
}

tl::expected<Image, std::string> read_pgm(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  // Opening a folder succeeds; the first read does not.
  if (!file || (file.peek(), file.bad()))
    return tl::unexpected{fmt::format("{}: {}", path, std::strerror(errno))};
  return read_pgm(file).map_error(
      [&](const std::string& cause) { return fmt::format("{}: {}", path, cause); });
}

}  // namespace wavelet

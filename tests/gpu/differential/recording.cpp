#include "recording.h"

#include <fmt/format.h>

#include <charconv>
#include <fstream>
#include <stdexcept>

namespace misfire::differential {
namespace {

constexpr std::size_t kParts = 8;
constexpr std::size_t kDifferencesShown = 4;

bool is_kept_whole(const Case& which) { return which.is_close || which.output_bytes <= kParts * 4; }

std::size_t start_of_part(std::size_t part, const Words& output) { return output.size() * part / kParts; }

std::string place_of(const Case& which, std::size_t index) {
  return which.origin ? which.origin(index) : fmt::format("word {}", index);
}

Words parse_words(std::string_view text) {
  Words words;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const auto [stop, error] = std::from_chars(next, end, words.emplace_back(), 16);
    if (error != std::errc{}) throw std::runtime_error{fmt::format("not a line of a recording: {}", text)};
    next = stop == end ? end : stop + 1;
  }
  return words;
}

}  // namespace

Recording read_recording(const std::filesystem::path& file) {
  Recording recording;
  std::ifstream stream{file};
  for (std::string line; std::getline(stream, line);) {
    const std::size_t tab = line.find('\t');
    if (tab != std::string::npos) recording[line.substr(0, tab)] = parse_words(line.substr(tab + 1));
  }
  return recording;
}

void write_recording(const std::filesystem::path& file, const std::string& device,
                     const Recording& recording) {
  std::ofstream stream{file};
  stream << "# Recorded on " << device << '\n';
  for (const auto& [name, words] : recording)
    stream << fmt::format("{}\t{:x}\n", name, fmt::join(words, " "));
  if (!stream.flush()) throw std::runtime_error{"cannot write " + file.string()};
}

Words summary_of(const Case& which, const Words& output) {
  if (is_kept_whole(which)) return output;
  Words digests;
  for (std::size_t part = 0; part < kParts; ++part) {
    std::uint64_t digest = 1;
    const std::size_t end = start_of_part(part + 1, output);
    for (std::size_t index = start_of_part(part, output); index < end; ++index) {
      digest = (digest ^ output[index]) * 0x9e3779b97f4a7c15;
      digest ^= digest >> 32;
    }
    digests.push_back(static_cast<std::uint32_t>(digest));
  }
  return digests;
}

std::string difference_from_summary(const Case& which, const Words& summary, const Words& actual) {
  if (is_kept_whole(which)) return difference_from_output(which, summary, actual);
  const Words digests = summary_of(which, actual);
  if (digests.size() != summary.size()) return "the recording is of another size";
  for (std::size_t part = 0; part < kParts; ++part) {
    if (digests[part] == summary[part]) continue;
    return fmt::format("the first difference is between {} and {}",
                       place_of(which, start_of_part(part, actual)),
                       place_of(which, start_of_part(part + 1, actual) - 1));
  }
  return {};
}

std::string difference_from_output(const Case& which, const Words& expected, const Words& actual) {
  if (expected.size() != actual.size()) return "the recording is of another size";
  std::string examples;
  std::size_t count = 0;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    if (expected[index] == actual[index] || (which.is_close && which.is_close(expected, actual, index)))
      continue;
    if (++count > kDifferencesShown) continue;
    examples +=
        fmt::format("\n  {} is {:#x}, not {:#x}", place_of(which, index), actual[index], expected[index]);
  }
  return count == 0 ? "" : fmt::format("{} of {} words differ{}", count, actual.size(), examples);
}

}  // namespace misfire::differential

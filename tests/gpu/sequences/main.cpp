// The differential fuzzer's command. docs/nightly.md describes it.
#include "comparison.h"
#include "worker.h"

#include <misfire/loader.h>

#include <charconv>
#include <fstream>
#include <iostream>
#include <random>

namespace misfire::sequences {
namespace {

constexpr std::string_view kUsage =
    "usage: sequences compare [--seed N] [--calls N] [--shrink-seconds N] [--record FILE]\n"
    "       sequences replay FILE...";

struct Options {
  /// The first sequence's. Each further one has the next.
  std::uint64_t seed = std::uint64_t{std::random_device{}()} * 1'000'000;
  std::uint64_t calls = 100'000;
  std::uint64_t shrink_seconds = 60;
  std::string record;
};

std::uint64_t parse_count(const std::string& text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || *end != '\0')
    throw std::invalid_argument{"'" + text + "' is not a whole number"};
  return number;
}

Options parse_options(std::span<const std::string> words) {
  Options options;
  for (; words.size() >= 2; words = words.subspan(2)) {
    if (words[0] == "--seed") {
      options.seed = parse_count(words[1]);
    } else if (words[0] == "--calls") {
      options.calls = parse_count(words[1]);
    } else if (words[0] == "--shrink-seconds") {
      options.shrink_seconds = std::min<std::uint64_t>(parse_count(words[1]), 1'000'000);
    } else if (words[0] == "--record") {
      options.record = words[1];
    } else {
      break;
    }
  }
  if (!words.empty()) throw std::invalid_argument{"cannot use '" + words[0] + "'\n" + std::string{kUsage}};
  return options;
}

Driver load_real_driver() {
  auto driver = load_driver();
  if (!driver) throw std::runtime_error{driver.error().message};
  return std::move(*driver);
}

Tally compare_with_gpu(const Options& options) {
  std::ofstream file{options.record.empty() ? "/dev/null" : options.record, std::ios::binary};
  if (!file) throw std::runtime_error{"cannot write " + options.record};
  RecordingWriter writer{file};
  Worker gpu{load_real_driver};
  Tally tally;
  std::cout << "the seeds start at " << options.seed << '\n' << std::flush;
  for (std::uint64_t seed = options.seed; tally.calls < options.calls; ++seed) {
    Record record{seed, generate(seed), {}};
    record.answers = gpu.ask(record.sequence);
    writer.write(record);
    tally.add(record);
  }

  const Oracle oracle = [&](const Sequence& sequence) { return gpu.ask(sequence); };
  const Deadline end = std::chrono::steady_clock::now() + std::chrono::seconds{options.shrink_seconds};
  for (auto left = std::ssize(tally.kinds); auto& [name, kind] : tally.kinds) {
    const Deadline now = std::chrono::steady_clock::now();
    kind.shortest = shrink(std::move(kind.shortest), oracle, now + ((end - now) / left--));
    writer.write(kind.shortest.record);
  }
  return tally;
}

Tally replay_files(std::span<const std::string> paths) {
  Tally tally;
  for (const std::string& path : paths) {
    std::ifstream file{path, std::ios::binary};
    if (!file) throw std::runtime_error{"cannot read " + path};
    for (const Record& record : read_recording(file)) tally.add(record);
  }
  return tally;
}

int run_command(std::span<const std::string> words) {
  const bool is_replay = words.size() > 1 && words[0] == "replay";
  if (!is_replay && (words.empty() || words[0] != "compare")) {
    throw std::invalid_argument{"a command is missing\n" + std::string{kUsage}};
  }
  const Tally tally =
      is_replay ? replay_files(words.subspan(1)) : compare_with_gpu(parse_options(words.subspan(1)));
  std::cout << tally;
  if (tally.calls == 0) throw std::runtime_error{"nothing was compared"};
  return tally.kinds.empty() ? 0 : 1;
}

}  // namespace
}  // namespace misfire::sequences

int main(int argc, char** argv) {
  try {
    return misfire::sequences::run_command(std::vector<std::string>{argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "sequences: " << error.what() << '\n';
    return 2;
  }
}

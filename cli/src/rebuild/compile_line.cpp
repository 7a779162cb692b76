#include "rebuild/compile_line.h"

#include <algorithm>
#include <charconv>
#include <functional>

namespace misfire::cli {
namespace {

/// That of the fake's device.
constexpr int kNewestArchitecture = 90;

/// With these nvcc takes one target, or makes no device code.
constexpr std::string_view kOneTarget[] = {
    "-ptx",    "--ptx", "-cubin",       "--cubin", "-optix-ir",        "--optix-ir", "-ltoir",
    "--ltoir", "-E",    "--preprocess", "-dlto",   "--dlink-time-opt", "-lto",       "--lto"};

/// The values of an option in either spelling, whether they follow a '=' or a space.
Arguments values_of(const Arguments& arguments, std::string_view short_name, std::string_view long_name) {
  Arguments values;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const std::size_t equals = argument->find('=');
    const std::string_view name = std::string_view{*argument}.substr(0, equals);
    if (name != short_name && name != long_name) continue;
    if (equals != std::string::npos) {
      values.push_back(argument->substr(equals + 1));
    } else if (argument + 1 != arguments.end()) {
      values.push_back(*++argument);
    }
  }
  return values;
}

/// "arch=compute_80,code=[sm_80,compute_80]" gives its five words.
Arguments words_in(std::string list) {
  std::ranges::replace_if(
      list, [](char c) { return std::string_view{"=,[]\"'\\"}.find(c) != std::string_view::npos; }, ' ');
  return split_arguments(list);
}

/// 80 for "sm_80", and 0 for a word such as "native".
int number_of(std::string_view target) {
  int number = 0;
  const std::size_t start = target.find('_') + 1;
  std::from_chars(target.data() + start, target.data() + target.size(), number);
  return number;
}

bool suits_fake(std::string_view target) {
  return number_of(target) != 0 && number_of(target) <= kNewestArchitecture;
}

}  // namespace

std::optional<MissingPtx> missing_ptx(const Arguments& arguments) {
  Arguments all = arguments;
  for (const std::string& list : values_of(arguments, "-optf", "--options-file")) {
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = list.find(',', start);
      std::ranges::move(arguments_in_file(list.substr(start, end - start)), std::back_inserter(all));
    }
  }
  if (std::ranges::find_first_of(all, kOneTarget) != all.end()) return std::nullopt;

  // What the source is compiled for, and what is kept of that.
  Arguments compiled;
  Arguments kept;
  for (const std::string& value : values_of(all, "-gencode", "--generate-code")) {
    Arguments* list = &kept;
    for (const std::string& word : words_in(value)) {
      if (word == "arch" || word == "code") {
        list = word == "arch" ? &compiled : &kept;
      } else {
        list->push_back(word);
      }
    }
  }
  const Arguments codes = values_of(all, "-code", "--gpu-code");
  for (const std::string& value : codes) std::ranges::move(words_in(value), std::back_inserter(kept));
  if (const Arguments chosen = values_of(all, "-arch", "--gpu-architecture"); !chosen.empty()) {
    // By itself, -arch keeps the PTX too.
    if (codes.empty() && suits_fake(chosen.back())) return std::nullopt;
    compiled.push_back(chosen.back());
  }
  const auto is_usable_ptx = [](const std::string& code) {
    return code.starts_with("compute_") && suits_fake(code);
  };
  if (compiled.empty() || std::ranges::any_of(kept, is_usable_ptx)) return std::nullopt;

  // The newest is what a GPU like the fake's would run.
  std::erase_if(compiled, std::not_fn(is_usable_ptx));
  const std::string target = compiled.empty() ? "compute_" + std::to_string(kNewestArchitecture)
                                              : std::ranges::max(compiled, {}, number_of);
  return MissingPtx{"-gencode=arch=" + target + ",code=" + target, compiled.empty()};
}

}  // namespace misfire::cli

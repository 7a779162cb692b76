#include <cxxabi.h>
#include <misfire/detail/demangle.h>
#include <misfire/detail/text.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace misfire::text {
namespace {

/// "void codec::lift<int>(int*) const" gives "codec::lift<int>".
std::string bare_name(std::string name) {
  name = replaced(name, "(anonymous namespace)::", "");
  for (std::size_t at = 0; (at = name.find("[abi:", at)) != std::string::npos;)
    name.erase(at, std::min(name.find(']', at), name.size()) - at + 1);
  int depth = 0;
  for (std::size_t index = name.rfind(')') + 1; index-- > 0;) {
    depth += name[index] == ')' ? 1 : name[index] == '(' ? -1 : 0;
    if (depth == 0) {
      name.erase(index);
      break;
    }
  }
  // Only a template's name comes with its result type.
  if (!name.ends_with('>')) return name;
  std::size_t start = 0;
  for (std::size_t index = 0; index < std::min(name.size(), name.rfind("operator")); ++index) {
    const char c = name[index];
    depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
    if (c == ' ' && depth == 0) start = index + 1;
  }
  return name.substr(start);
}

}  // namespace

std::optional<std::string> demangle(const std::string& symbol) {
  // Without the check, a C function named "f" would be taken for the type float.
  if (!symbol.starts_with("_Z")) return std::nullopt;
  const auto release = [](char* memory) { std::free(memory); };
  const std::unique_ptr<char, decltype(release)> declaration{
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), release};
  return declaration ? std::optional<std::string>{declaration.get()} : std::nullopt;
}

std::string readable_name(std::string symbol) {
  // An optimiser's copy, such as "send.cold", or a version.
  symbol = symbol.substr(0, symbol.find_first_of(".@"));
  const std::optional<std::string> declaration = demangle(symbol);
  return declaration ? bare_name(*declaration) : symbol;
}

std::string short_kernel_name(const std::string& symbol) {
  constexpr std::size_t kLongest = 60;
  if (!demangle(symbol)) return symbol;
  std::string name = readable_name(symbol);
  if (const std::size_t arguments = name.find('<'); name.size() > kLongest && arguments != std::string::npos)
    name.replace(arguments, std::string::npos, "<...>");
  for (std::size_t end = 0; name.size() > kLongest && (end = name.find("::")) != std::string::npos;)
    name.erase(0, end + 2);
  return name;
}

}  // namespace misfire::text

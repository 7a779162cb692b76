#include <cxxabi.h>
#include <misfire/detail/demangle.h>

#include <cstdlib>
#include <memory>

namespace misfire::text {

std::optional<std::string> demangle(const std::string& symbol) {
  // Without the check, a C function named "f" would be taken for the type float.
  if (!symbol.starts_with("_Z")) return std::nullopt;
  const auto release = [](char* memory) { std::free(memory); };
  const std::unique_ptr<char, decltype(release)> declaration{
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), release};
  return declaration ? std::optional<std::string>{declaration.get()} : std::nullopt;
}

}  // namespace misfire::text

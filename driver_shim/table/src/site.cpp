#include <dlfcn.h>
#include <misfire/detail/stack.h>
#include <misfire/detail/text.h>
#include <misfire/site.h>

namespace misfire {
namespace {

std::string file_name_of(std::string_view path) { return std::string{text::file_name_in(path)}; }

}  // namespace

std::string site_name(const CallSite& site) {
  if (site.stack != nullptr) return site.stack->innermost_name();
  if (site.file != nullptr) return file_name_of(site.file) + ':' + std::to_string(site.line);
  if (site.address == nullptr) return {};
  const auto address = reinterpret_cast<std::uintptr_t>(site.address);
  Dl_info object{};
  if (dladdr(site.address, &object) == 0 || object.dli_fname == nullptr) return text::hex(address);
  const auto base = reinterpret_cast<std::uintptr_t>(object.dli_fbase);
  return file_name_of(object.dli_fname) + '+' + text::hex(address - base);
}

std::string site_function(const CallSite& site) {
  if (site.stack != nullptr) return site.stack->innermost_function();
  if (site.function != nullptr) return site.function;
  Dl_info object{};
  if (site.address == nullptr || dladdr(site.address, &object) == 0) return {};
  return object.dli_sname == nullptr ? "" : object.dli_sname;
}

}  // namespace misfire

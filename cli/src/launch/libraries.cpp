#include "launch/libraries.h"

#include "base/failure.h"
#include "base/files.h"

#include <dlfcn.h>
#include <link.h>
#include <misfire/detail/elf_file.h>
#include <misfire/detail/run_folder.h>
#include <misfire/loader.h>

namespace misfire::cli {
namespace {

void require_part(const std::filesystem::path& file) {
  if (std::error_code ignored; !std::filesystem::exists(file, ignored))
    throw Failure{"a part of the drop-in is missing: " + file.string()};
}

}  // namespace

std::filesystem::path find_dropin() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  const auto dropin_in = [&](const char* way) { return (folder / way / "libcuda.so.1").lexically_normal(); };
  std::filesystem::path dropin = dropin_in(MISFIRE_INSTALLED_DROPIN);
  if (!std::filesystem::exists(dropin, error) &&
      std::filesystem::exists(dropin_in(MISFIRE_BUILT_DROPIN), error))
    dropin = dropin_in(MISFIRE_BUILT_DROPIN);
  require_part(dropin);
  require_part(dropin.parent_path() / detail::kFallbackLibrary);
  return dropin;
}

std::filesystem::path link_library(const char* name, const std::filesystem::path& folder) {
  std::filesystem::path library = find_dropin().parent_path() / name;
  require_part(library);
  std::filesystem::create_symlink(library, folder / name);
  return library;
}

std::filesystem::path find_real_driver() {
  const LoadOptions options{.initialize = false};
  if (const auto driver = load_driver(options); !driver) throw Failure{driver.error().message};
  link_map* library = nullptr;
  dlinfo(dlopen(options.library.c_str(), RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, &library);
  std::filesystem::path path = std::filesystem::absolute(library->l_name);
  if (dlopen(detail::kFallbackLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
    throw Failure{path.string() +
                  " is Misfire's drop-in, not a real driver; take its folder off LD_LIBRARY_PATH"};
  }
  return path;
}

std::string dropin_as_of(const std::filesystem::path& dropin, int version) {
  std::string image = read_file(dropin, std::size_t{1} << 30);
  const auto file = detail::ElfFile::open(dropin);
  if (!file) throw Failure{"the drop-in is damaged: " + dropin.string()};
  for (const detail::ElfFile::Function& function : file->functions(SHT_DYNSYM)) {
    const std::optional<Entry> entry = find_entry(function.name);
    if (entry && info(*entry).since > version)
      image.at(function.record_offset + offsetof(ElfW(Sym), st_info)) = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
  }
  return image;
}

}  // namespace misfire::cli

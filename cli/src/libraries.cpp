#include "libraries.h"

#include "failure.h"
#include "files.h"

#include <dlfcn.h>
#include <link.h>
#include <misfire/detail/run_files.h>
#include <misfire/loader.h>

#include <cstring>

namespace misfire::cli {
namespace {

template <class Part>
Part part_at(const std::string& image, std::size_t offset) {
  if (offset > image.size() || image.size() - offset < sizeof(Part)) throw Failure{"the drop-in is damaged"};
  Part part;
  std::memcpy(&part, &image[offset], sizeof part);
  return part;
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
  for (const std::filesystem::path& file : {dropin, dropin.parent_path() / detail::kBeyondLibrary}) {
    if (!std::filesystem::exists(file, error))
      throw Failure{"a part of the drop-in is missing: " + file.string()};
  }
  return dropin;
}

std::filesystem::path find_real_driver() {
  const LoadOptions options{.initialize = false};
  if (const auto driver = load_driver(options); !driver) throw Failure{driver.error().message};
  link_map* library = nullptr;
  dlinfo(dlopen(options.library.c_str(), RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, &library);
  std::filesystem::path path = std::filesystem::absolute(library->l_name);
  if (dlopen(detail::kBeyondLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
    throw Failure{path.string() +
                  " is Misfire's drop-in, not a real driver; take its folder off LD_LIBRARY_PATH"};
  }
  return path;
}

std::string dropin_as_of(const std::filesystem::path& dropin, int version) {
  std::string image = read_file(dropin, std::size_t{1} << 30);
  const auto header = part_at<ElfW(Ehdr)>(image, 0);
  const auto section_at = [&](std::size_t index) {
    return part_at<ElfW(Shdr)>(image, header.e_shoff + index * sizeof(ElfW(Shdr)));
  };
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto symbols = section_at(index);
    if (symbols.sh_type != SHT_DYNSYM) continue;
    const std::size_t names = section_at(symbols.sh_link).sh_offset;
    for (std::size_t offset = symbols.sh_offset; offset < symbols.sh_offset + symbols.sh_size;
         offset += sizeof(ElfW(Sym))) {
      const std::optional<Entry> entry =
          find_entry(&image.at(names + part_at<ElfW(Sym)>(image, offset).st_name));
      if (entry && info(*entry).since > version)
        image[offset + offsetof(ElfW(Sym), st_info)] = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
    }
  }
  return image;
}

}  // namespace misfire::cli

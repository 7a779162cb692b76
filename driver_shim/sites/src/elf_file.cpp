#include <misfire/detail/elf_file.h>

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <misfire/detail/text.h>
#include <unistd.h>

namespace misfire::detail {

std::optional<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
  elf_version(EV_CURRENT);
  ElfFile file;
  file.path_ = std::filesystem::canonical(path, error);
  file.file_.reset(std::fopen(path.c_str(), "rbe"));
  if (file.file_) file.elf_.reset(elf_begin(fileno(file.file_.get()), ELF_C_READ_MMAP, nullptr));
  if (elf_kind(file.get()) != ELF_K_ELF) return std::nullopt;
  return file;
}

void ElfFile::close_descriptor() noexcept {
  elf_cntl(get(), ELF_C_FDDONE);
  file_.reset();
}

std::uint64_t ElfFile::base_address() const {
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(get(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD)
      return segment.p_vaddr - segment.p_vaddr % static_cast<std::uint64_t>(getpagesize());
  }
  return 0;
}

std::vector<ElfFile::Function> ElfFile::functions(unsigned table_type) const {
  std::vector<Function> found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != table_type) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      const std::uint64_t offset = header.sh_offset + static_cast<std::uint64_t>(index) * header.sh_entsize;
      if (const char* name = elf_strptr(get(), header.sh_link, symbol.st_name))
        found.push_back({name, symbol.st_value, symbol.st_size, offset});
    }
  }
  return found;
}

std::string ElfFile::symbol_at(std::uint64_t address) const {
  for (const unsigned table_type : {SHT_DYNSYM, SHT_SYMTAB}) {
    for (const Function& function : functions(table_type)) {
      // In a stripped library the nearest symbol is mostly that of another function.
      if (address - function.address < function.bytes) return std::string{function.name};
    }
  }
  return {};
}

std::optional<ElfFile> ElfFile::find_debug_file() const {
  const std::filesystem::path root = "/usr/lib/debug";
  const std::string id = build_id();
  std::vector<std::filesystem::path> candidates;
  if (!id.empty()) candidates.push_back(root / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug"));
  GElf_Word wanted_checksum = 0;
  if (const char* name = dwelf_elf_gnu_debuglink(get(), &wanted_checksum)) {
    const std::filesystem::path folder = path_.parent_path();
    candidates.insert(candidates.end(),
                      {folder / name, folder / ".debug" / name, root / folder.relative_path() / name});
  }
  for (const std::filesystem::path& candidate : candidates) {
    std::optional<ElfFile> file = open(candidate);
    if (file && file->path_ != path_ &&
        (id.empty() ? file->checksum() == wanted_checksum : file->build_id() == id))
      return file;
  }
  return std::nullopt;
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(get(), &bytes);
  std::string text;
  for (ssize_t index = 0; index < size; ++index)
    text += text::hex_digits(static_cast<const unsigned char*>(bytes)[index], 2);
  return text;
}

std::uint32_t ElfFile::checksum() const {
  constexpr std::uint32_t kCrc32Polynomial = 0xedb88320;
  std::size_t size = 0;
  const char* bytes = elf_rawfile(get(), &size);
  std::uint32_t crc = ~0U;
  for (const char byte : std::string_view{bytes, size}) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * kCrc32Polynomial;
  }
  return ~crc;
}

}  // namespace misfire::detail

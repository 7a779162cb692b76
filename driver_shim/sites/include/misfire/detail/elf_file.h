// A program, a library or a file of debug information, read with libelf.
#pragma once

#include <libelf.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace misfire::detail {

class ElfFile {
 public:
  /// A function's record in a table of symbols.
  struct Function {
    std::string_view name;  ///< valid while the file is open
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t record_offset = 0;  ///< from the start of the file
  };

  [[nodiscard]] static std::optional<ElfFile> open(const std::filesystem::path& path);

  /// Goes on with the mapping alone, for use inside a program that may close descriptors and use them again.
  void close_descriptor() noexcept;

  [[nodiscard]] Elf* get() const noexcept { return elf_.get(); }

  /// Where its lowest mapping starts, in the addresses of its symbols: 0 unless it is linked to a fixed
  /// place.
  [[nodiscard]] std::uint64_t base_address() const;

  /// Those of the table of this type: SHT_SYMTAB or SHT_DYNSYM.
  [[nodiscard]] std::vector<Function> functions(unsigned table_type) const;

  /// The symbol of the function that holds the address, or nothing.
  [[nodiscard]] std::string symbol_at(std::uint64_t address) const;

  /// Looks on this machine, where GDB does, for a file from the same build.
  [[nodiscard]] std::optional<ElfFile> find_debug_file() const;

 private:
  struct End {
    void operator()(Elf* elf) const noexcept { elf_end(elf); }
    void operator()(std::FILE* file) const noexcept { std::fclose(file); }
  };

  ElfFile() = default;

  [[nodiscard]] std::string build_id() const;
  [[nodiscard]] std::uint32_t checksum() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, End> file_;
  std::unique_ptr<Elf, End> elf_;
};

}  // namespace misfire::detail

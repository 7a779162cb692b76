#include "loading/cubin.h"

#include "loading/records.h"

#include <misfire/detail/image_header.h>
#include <misfire/ptx/image.h>
#include <misfire/ptx/outline.h>

#include <elf.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

namespace misfire::ptx {
namespace {

using misfire::detail::kCubinMagic;

constexpr std::string_view kMachineCodeMark = "// The interface of a cubin\n";
/// It takes no line, so the text keeps the numbers that its compiler gave it.
constexpr std::string_view kCarriedMark = "/* Carried by a cubin */";

// Bits of a symbol's st_other.
constexpr unsigned kManagedSymbol = 0x04;
constexpr unsigned kKernelSymbol = 0x10;

/// From sm_90 on, a kernel's shared section also counts the bytes that the system keeps.
constexpr std::uint64_t kSystemSharedBytes = 1024;

/// Starts each record of a kernel's .nv.info section.
struct InfoRecord {
  static constexpr std::uint8_t kHasPayload = 4;
  static constexpr std::uint8_t kMostThreads = 0x05;
  static constexpr std::uint8_t kRequiredThreads = 0x10;
  static constexpr std::uint8_t kParameter = 0x17;
  static constexpr std::uint8_t kClusterBlocks = 0x3d;
  static constexpr std::uint8_t kExplicitClusters = 0x3e;
  static constexpr std::uint8_t kMostClusterBlocks = 0x3f;
  static constexpr std::uint8_t kLargeParameter = 0x45;

  std::uint8_t format;
  std::uint8_t attribute;
  std::uint16_t payload_bytes;
};

struct ParameterRecord {
  /// In a `kParameter` record, flags lie below the size.
  static constexpr unsigned kSizeShift = 18;

  std::uint32_t unused;
  std::uint16_t ordinal;
  std::uint16_t offset;
  std::uint32_t size;
};

[[noreturn]] void reject_cubin(const std::string& why) {
  throw Error{Error::Code::invalid_image, "the cubin is damaged: " + why};
}

/// Compilers add symbols of their own, with names that no PTX could have and no program asks for.
bool is_spellable(std::string_view name) {
  return !name.empty() && name != "_" && (name[0] < '0' || name[0] > '9') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$") ==
             std::string_view::npos;
}

/// Every member throws `Error`.
class CubinReader {
 public:
  explicit CubinReader(std::string_view image) : image_{image}, header_{record_at<Elf64_Ehdr>(image)} {
    if (!image.starts_with(kCubinMagic) || header_.e_machine != EM_CUDA) reject_cubin("it is not for a GPU");
    if (header_.e_shentsize != sizeof(Elf64_Shdr)) reject_cubin("its section table has an unknown form");
    for (std::size_t index = 0; index < header_.e_shnum; ++index) {
      by_name_.emplace(name_at(header_.e_shstrndx, section(index).sh_name), index);
    }
  }

  [[nodiscard]] unsigned architecture() const {
    constexpr unsigned kMovedInVersion = 8;
    return header_.e_flags >> (header_.e_ident[EI_ABIVERSION] >= kMovedInVersion ? 8 : 0) & 0xffU;
  }

  [[nodiscard]] std::vector<std::string> texts() && {
    std::set<std::string, std::less<>> defined;
    std::vector<std::string> all = carried_texts(defined);
    declare_all_but(std::move(defined), header_.e_type == ET_REL || !all.empty());
    if (all.empty() || !text_.empty()) {
      all.push_back(std::string{kMachineCodeMark} + ".version 8.1\n.target sm_" +
                    std::to_string(architecture()) + "\n.address_size 64\n" + text_);
    }
    return all;
  }

 private:
  /// A linker keeps a section for each of its inputs. Lines end with a NUL there.
  std::vector<std::string> carried_texts(std::set<std::string, std::less<>>& defined) {
    std::vector<std::string> found;
    for (const auto& [name, index] : by_name_) {
      if (!name.starts_with(".nv_debug_ptx_txt")) continue;
      const std::string_view lines = contents(section(index));
      spend(kCarriedMark.size() + lines.size());
      std::string text = std::string{kCarriedMark}.append(lines);
      std::ranges::replace(text, '\0', '\n');
      // An input that was linked twice is in its section twice.
      constexpr std::string_view kStart = "\n.version ";
      text.resize(std::min(text.find(kStart, text.find(kStart) + 1), text.size()));
      const Result<Outline> read = outline(text);
      if (!read) continue;
      for (const Function& function : read->functions) defined.emplace(function.name);
      for (const Variable& variable : read->variables) {
        if (variable.linkage != Linkage::external) defined.emplace(variable.name);
      }
      found.push_back(std::move(text));
    }
    return found;
  }

  void declare_all_but(std::set<std::string, std::less<>> seen, bool may_be_called) {
    const Elf64_Shdr table = section_named(".symtab");
    if (table.sh_type != SHT_SYMTAB) reject_cubin("it has no symbol table");
    const std::string_view symbols = contents(table);
    for (std::size_t offset = 0; offset < symbols.size(); offset += sizeof(Elf64_Sym)) {
      const auto symbol = record_at<Elf64_Sym>(symbols, offset);
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE) continue;
      const std::string_view name = name_at(table.sh_link, symbol.st_name);
      if (!is_spellable(name) || !seen.emplace(name).second) continue;
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) {
        declare_variable(name, symbol);
      } else if ((symbol.st_other & kKernelSymbol) != 0) {
        declare_kernel(std::string{name});
      } else if (may_be_called && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) {
        text_ += ".weak .func " + std::string{name} + "() {trap;}\n";
      }
    }
  }

  /// Sections and names may overlap, so a small file could otherwise take any time and memory.
  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > kMaxImageBytes) reject_cubin("it describes more than the limit of 256 MiB");
  }

  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    if (index >= header_.e_shnum) reject_cubin("it refers to a section that it lacks");
    const std::string_view table = part_of(image_, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
    return record_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr));
  }

  /// An empty one if there is none.
  [[nodiscard]] Elf64_Shdr section_named(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? Elf64_Shdr{} : section(found->second);
  }

  [[nodiscard]] std::string_view contents(const Elf64_Shdr& of) const {
    return part_of(image_, of.sh_offset, of.sh_size);
  }

  [[nodiscard]] std::string_view name_at(std::size_t table, std::size_t offset) {
    const std::string_view names = contents(section(table));
    const std::size_t end = names.find('\0', offset);
    if (end == std::string_view::npos) reject_cubin("a name has no end");
    spend(end - offset);
    return names.substr(offset, end - offset);
  }

  void declare_variable(std::string_view name, const Elf64_Sym& symbol) {
    const Elf64_Shdr home = section(symbol.st_shndx);
    const std::string_view home_name = name_at(header_.e_shstrndx, home.sh_name);
    const bool is_constant = home_name == ".nv.constant3";
    if (symbol.st_size == 0 || (!is_constant && !home_name.starts_with(".nv.global"))) return;
    text_ += is_constant ? ".weak .const " : ".weak .global ";
    if ((symbol.st_other & kManagedSymbol) != 0) text_ += ".attribute(.managed) ";
    text_ += ".b8 " + std::string{name} + "[" + std::to_string(symbol.st_size) + "]";
    if (home_name != ".nv.global") {
      const std::string_view value = part_of(contents(home), symbol.st_value, symbol.st_size);
      spend(value.size());
      text_ += " = {";
      for (const char byte : value) text_ += std::to_string(static_cast<unsigned char>(byte)) + ",";
      text_.back() = '}';
    }
    text_ += ";\n";
  }

  void declare_kernel(const std::string& name) {
    const std::string_view info = contents(section_named(".nv.info." + name));
    spend(info.size());
    std::map<unsigned, ParameterRecord> parameters;
    std::string bounds;
    for (std::size_t offset = 0; offset < info.size();) {
      const auto record = record_at<InfoRecord>(info, offset);
      const std::string_view payload = part_of(
          info, offset + sizeof record, record.format == InfoRecord::kHasPayload ? record.payload_bytes : 0);
      offset += sizeof record + payload.size();
      if (record.attribute == InfoRecord::kParameter || record.attribute == InfoRecord::kLargeParameter) {
        auto parameter = record_at<ParameterRecord>(payload);
        if (record.attribute == InfoRecord::kParameter) parameter.size >>= ParameterRecord::kSizeShift;
        parameters[parameter.ordinal] = parameter;
      } else {
        bounds += directive_for(record.attribute, payload);
      }
    }
    text_ += ".weak .entry " + name + "(" + parameter_list(parameters) + ")" + bounds + " {" + body_of(name) +
             "}\n";
  }

  /// Empty for a record that stands for no directive.
  static std::string directive_for(std::uint8_t attribute, std::string_view payload) {
    const auto sides = [payload] {
      const auto [x, y, z] = record_at<Function::Threads>(payload);
      return std::to_string(x) + ", " + std::to_string(y) + ", " + std::to_string(z);
    };
    switch (attribute) {
      case InfoRecord::kMostThreads: return " .maxntid " + sides();
      case InfoRecord::kRequiredThreads: return " .reqntid " + sides();
      case InfoRecord::kClusterBlocks: return " .reqnctapercluster " + sides();
      case InfoRecord::kExplicitClusters: return " .explicitcluster";
      case InfoRecord::kMostClusterBlocks:
        return " .maxclusterrank " + std::to_string(record_at<std::uint32_t>(payload));
      default: return {};
    }
  }

  /// Each gets the alignment that puts it at its offset.
  static std::string parameter_list(const std::map<unsigned, ParameterRecord>& parameters) {
    std::string list;
    std::size_t end = 0;
    for (const auto& [ordinal, parameter] : parameters) {
      const std::size_t offset = parameter.offset;
      const std::size_t alignment = offset < end ? 1 : std::bit_ceil(offset - end + 1);
      if (offset < end || offset % alignment != 0 || parameter.size == 0 ||
          offset + parameter.size > kMaxParameterBytes) {
        reject_cubin("a kernel's parameters are out of place");
      }
      end = offset + parameter.size;
      list += std::string{list.empty() ? "" : ", "} + ".param .align " + std::to_string(alignment) +
              " .b8 p" + std::to_string(ordinal) + "[" + std::to_string(parameter.size) + "]";
    }
    return list;
  }

  /// Uses as much static shared memory as the real kernel.
  [[nodiscard]] std::string body_of(const std::string& name) const {
    std::uint64_t shared = section_named(".nv.shared." + name).sh_size;
    if (architecture() >= 90 && header_.e_type == ET_EXEC) shared -= std::min(shared, kSystemSharedBytes);
    if (shared == 0) return "trap;";
    return ".shared .b8 all[" + std::to_string(shared) + "]; .reg .u32 %at; mov.u32 %at, all; trap;";
  }

  std::string_view image_;
  Elf64_Ehdr header_;
  std::map<std::string_view, std::size_t> by_name_;
  std::string text_;
  std::size_t spent_ = 0;
};

}  // namespace

bool is_cubin(std::string_view image) noexcept { return image.starts_with(kCubinMagic); }

bool is_relocatable_cubin(std::string_view image) noexcept {
  return is_cubin(image) && image.size() >= sizeof(Elf64_Ehdr) &&
         record_at<Elf64_Ehdr>(image).e_type == ET_REL;
}

bool stands_for_machine_code(std::string_view text) noexcept { return text.starts_with(kMachineCodeMark); }

bool comes_from_cubin(std::string_view text) noexcept {
  return stands_for_machine_code(text) || text.starts_with(kCarriedMark);
}

Result<std::vector<std::string>> texts_of_cubin(std::string_view image, unsigned architecture) {
  try {
    CubinReader reader{image};
    const unsigned target = reader.architecture();
    if (target <= architecture && target / 10 == architecture / 10) return std::move(reader).texts();
    return tl::unexpected{
        Error{Error::Code::no_code_for_device, "the cubin is for sm_" + std::to_string(target) +
                                                   ", and the device is sm_" + std::to_string(architecture)}};
  } catch (Error& error) {
    return tl::unexpected{std::move(error)};
  }
}

}  // namespace misfire::ptx

// Host objects, and archives of them, as the inputs of a link.
#include <misfire/ptx/image.h>

#include "loading/literal.h"
#include "loading/records.h"

#include <misfire/detail/image_header.h>

#include <ar.h>
#include <elf.h>

#include <algorithm>

namespace misfire::ptx {
namespace {

[[noreturn]] void reject_input(const char* why) { throw Error{Error::Code::invalid_image, why}; }

bool is_host_object(std::string_view bytes) {
  return bytes.starts_with(ELFMAG) && record_at<Elf64_Ehdr>(bytes).e_machine != EM_CUDA;
}

/// Empty if there is none.
std::string_view relocatable_fatbins_section(std::string_view object) {
  constexpr char kName[] = "__nv_relfatbin";
  const auto header = record_at<Elf64_Ehdr>(object);
  const std::string_view table = part_of(object, header.e_shoff, object.size() - header.e_shoff);
  const auto section = [table](std::uint64_t index) {
    return record_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr));
  };
  const auto contents = [object](const Elf64_Shdr& of) { return part_of(object, of.sh_offset, of.sh_size); };
  // Numbers too large for the header are in the first section's.
  const std::uint64_t count = header.e_shnum == 0 ? section(0).sh_size : header.e_shnum;
  const std::string_view names =
      contents(section(header.e_shstrndx == SHN_XINDEX ? section(0).sh_link : header.e_shstrndx));
  for (std::uint64_t index = 0; index < count; ++index) {
    const Elf64_Shdr each = section(index);
    if (each.sh_name < names.size() &&
        names.substr(each.sh_name, sizeof kName) == std::string_view{kName, sizeof kName})
      return contents(each);
  }
  return {};
}

void add_fatbins_of(std::string_view object, std::vector<std::string_view>& fatbins) {
  // An object that was made from several has all their fatbins, with zeros between them.
  for (std::string_view rest = relocatable_fatbins_section(object); rest.starts_with(detail::kFatbinMagic);) {
    const auto header = record_at<detail::FatbinHeader>(rest);
    if (header.header_bytes < sizeof header) reject_input("a fatbin in the input is damaged");
    const std::size_t bytes =
        header.header_bytes + part_of(rest, header.header_bytes, header.content_bytes).size();
    fatbins.push_back(rest.substr(0, bytes));
    rest.remove_prefix(std::min(rest.find_first_not_of('\0', bytes), rest.size()));
  }
}

}  // namespace

Result<std::vector<std::string_view>> fatbins_in_object(std::string_view object) {
  try {
    if (!is_host_object(object)) reject_input("the input is not a host object");
    std::vector<std::string_view> fatbins;
    add_fatbins_of(object, fatbins);
    return fatbins;
  } catch (Error& error) {
    return tl::unexpected{std::move(error)};
  }
}

Result<std::vector<std::string_view>> fatbins_in_archive(std::string_view archive) {
  try {
    if (!archive.starts_with(ARMAG)) reject_input("the input is not an archive");
    std::vector<std::string_view> fatbins;
    for (std::size_t offset = SARMAG; offset + sizeof(ar_hdr) <= archive.size();) {
      const auto header = record_at<ar_hdr>(archive, offset);
      const std::string_view digits{header.ar_size, sizeof header.ar_size};
      const std::optional<std::uint64_t> size = whole_number(digits.substr(0, digits.find(' ')));
      if (!size) reject_input("a member of the archive has no size");
      const std::string_view member = part_of(archive, offset + sizeof header, *size);
      // The tables of symbols and of long names are called "/", "/SYM64/" and "//". "/12" refers to a long
      // name.
      const bool is_table = header.ar_name[0] == '/' && !whole_number({&header.ar_name[1], 1});
      if (!is_table && !member.starts_with(ELFMAG)) reject_input("a member of the archive is not an object");
      if (is_host_object(member)) add_fatbins_of(member, fatbins);
      offset += sizeof header + *size + *size % 2;
    }
    return fatbins;
  } catch (Error& error) {
    return tl::unexpected{std::move(error)};
  }
}

}  // namespace misfire::ptx

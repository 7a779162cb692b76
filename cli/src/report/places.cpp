// This uses libdw without libdwfl, whose search for debug files asks debuginfod servers.
#include "report/places.h"

#include "base/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <misfire/detail/demangle.h>
#include <misfire/detail/units.h>

#include <cstdlib>
#include <set>

namespace misfire::cli {
namespace {

/// "void codec::lift<int>(int*) const" gives "codec::lift<int>".
std::string bare_name(std::string name) {
  for (const std::string_view noise : {"(anonymous namespace)::", "[abi:cxx11]"}) {
    for (std::size_t at = 0; (at = name.find(noise, at)) != std::string::npos;) name.erase(at, noise.size());
  }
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

std::string readable_name(std::string symbol) {
  // An optimiser's copy, such as "send.cold", or a version.
  symbol = symbol.substr(0, symbol.find_first_of(".@"));
  const std::optional<std::string> declaration = text::demangle(symbol);
  return declaration ? bare_name(*declaration) : symbol;
}

std::string function_name(Dwarf_Die& function) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute;
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(&function, name, &attribute)))
      return readable_name(text);
  }
  return {};
}

Dwarf_Word number_in(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? value : 0;
}

/// The function that holds the address, then those inlined into it there. dwarf_getscopes would miss a
/// function that is described inside a namespace or a class.
std::vector<Dwarf_Die> functions_at(Dwarf_Die& unit, Dwarf_Addr address) {
  struct Search {
    Dwarf_Addr address;
    std::vector<Dwarf_Die> found;
  } search{address};
  const auto visit = [](Dwarf_Die* function, void* state) -> int {
    auto& [wanted, found] = *static_cast<Search*>(state);
    if (dwarf_haspc(function, wanted) != 1) return DWARF_CB_OK;
    found.push_back(*function);
    return DWARF_CB_ABORT;
  };
  dwarf_getfuncs(&unit, visit, &search, 0);

  Dwarf_Die die;
  bool has_die = !search.found.empty() && dwarf_child(&search.found.front(), &die) == 0;
  while (has_die) {
    const bool holds_it = dwarf_haspc(&die, address) == 1;
    if (holds_it && dwarf_tag(&die) == DW_TAG_inlined_subroutine) search.found.push_back(die);
    has_die = (holds_it ? dwarf_child(&die, &die) : dwarf_siblingof(&die, &die)) == 0;
  }
  return search.found;
}

/// With split debug information `lines` is the skeleton of `unit`. Otherwise they are the same.
SourcePlace place_in_unit(Dwarf_Die& lines, Dwarf_Die& unit, Dwarf_Addr address) {
  const auto text_of = [](const char* text) { return std::string{text == nullptr ? "" : text}; };
  SourcePlace place;
  Dwarf_Line* line = dwarf_getsrc_die(&lines, address);
  if (int number = 0; dwarf_lineno(line, &number) == 0)
    place = {.file = text_of(dwarf_linesrc(line, nullptr, nullptr)), .line = static_cast<unsigned>(number)};

  std::vector<Dwarf_Die> functions = functions_at(unit, address);
  if (functions.empty()) return place;
  place.function = function_name(functions.back());
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&lines, &files, nullptr);
  for (std::size_t index = functions.size() - 1; index > 0; --index) {
    const char* file = dwarf_filesrc(files, number_in(functions[index], DW_AT_call_file), nullptr, nullptr);
    place.inlined_into.push_back({function_name(functions[index - 1]), text_of(file),
                                  static_cast<unsigned>(number_in(functions[index], DW_AT_call_line))});
  }
  return place;
}

class PlaceFinder {
 public:
  explicit PlaceFinder(ElfFile object)
      : object_{std::move(object)},
        debug_file_{object_.find_debug_file()},
        dwarf_{dwarf_begin_elf(debug_file_ ? debug_file_->get() : object_.get(), DWARF_C_READ, nullptr)} {}

  SourcePlace place_of(std::uint64_t return_offset) const {
    // What follows a call may belong to the next line, or even to the next function.
    const std::uint64_t address = object_.base_address() + return_offset - 1;
    SourcePlace place = described_place(address);
    if (place.function.empty() && debug_file_)
      place.function = readable_name(debug_file_->symbol_at(address));
    if (place.function.empty()) place.function = readable_name(object_.symbol_at(address));
    return place;
  }

 private:
  struct End {
    void operator()(Dwarf* dwarf) const noexcept { dwarf_end(dwarf); }
  };

  /// Clang writes no index of addresses, so this asks each unit.
  SourcePlace described_place(Dwarf_Addr address) const {
    Dwarf_CU* unit = nullptr;
    Dwarf_Die die;
    while (dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
      if (dwarf_haspc(&die, address) != 1) continue;
      Dwarf_Die split{};
      dwarf_cu_info(unit, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
      return place_in_unit(die, split.addr == nullptr ? die : split, address);
    }
    return {};
  }

  ElfFile object_;
  std::optional<ElfFile> debug_file_;
  std::unique_ptr<Dwarf, End> dwarf_;
};

std::set<std::string> sites_named_by(const Report& report) {
  std::set<std::string> sites;
  for (const SweepRun& run : report.results.runs) sites.insert(run.site);
  for (const auto* findings : {&report.results.findings, &report.results.unconfirmed, &report.suppressed}) {
    for (const Finding& finding : *findings) {
      for (const Finding::Step& step : finding.steps) sites.insert(step.site);
      for (const Finding::NearbyCall& call : finding.timeline) sites.insert(call.site);
    }
  }
  return sites;
}

}  // namespace

void add_places(Report& report, const detail::ObjectPaths& objects) {
  std::map<std::string, std::map<std::string, std::uint64_t>> offsets_by_path;
  for (const std::string& site : sites_named_by(report)) {
    const std::size_t plus = site.rfind('+');
    if (plus == std::string::npos) continue;
    const auto object = objects.find(site.substr(0, plus));
    const auto offset = detail::parse_natural(site.substr(plus + 1));
    if (object != objects.end() && offset) offsets_by_path[object->second].emplace(site, *offset);
  }
  for (const auto& [path, offsets] : offsets_by_path) {
    std::optional<ElfFile> object = ElfFile::open(path);
    if (!object) continue;
    const PlaceFinder finder{std::move(*object)};
    for (const auto& [site, offset] : offsets) {
      if (SourcePlace place = finder.place_of(offset); place != SourcePlace{})
        report.places[site] = std::move(place);
    }
  }
}

}  // namespace misfire::cli

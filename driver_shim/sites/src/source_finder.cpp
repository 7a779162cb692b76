// This uses libdw without libdwfl, whose search for debug files asks debuginfod servers.
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <misfire/detail/demangle.h>
#include <misfire/detail/elf_file.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/source_finder.h>

#include <algorithm>
#include <charconv>
#include <map>

namespace misfire::detail {
namespace {

using text::readable_name;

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

/// The functions of one unit, by the start of each of their ranges of code.
using FunctionIndex = std::multimap<Dwarf_Addr, Dwarf_Die>;

/// dwarf_getscopes would miss a function that is described inside a namespace or a class.
FunctionIndex index_functions(Dwarf_Die& unit) {
  FunctionIndex index;
  const auto visit = [](Dwarf_Die* function, void* state) -> int {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
      static_cast<FunctionIndex*>(state)->emplace(start, *function);
    }
    return DWARF_CB_OK;
  };
  dwarf_getfuncs(&unit, visit, &index, 0);
  return index;
}

/// The function that holds the address, then those inlined into it there.
std::vector<Dwarf_Die> functions_at(FunctionIndex& index, Dwarf_Addr address) {
  auto entry = index.upper_bound(address);
  if (entry == index.begin() || dwarf_haspc(&(--entry)->second, address) != 1) return {};
  std::vector<Dwarf_Die> found{entry->second};
  Dwarf_Die die;
  for (bool has_die = dwarf_child(&entry->second, &die) == 0; has_die;) {
    const bool holds_it = dwarf_haspc(&die, address) == 1;
    if (holds_it && dwarf_tag(&die) == DW_TAG_inlined_subroutine) found.push_back(die);
    has_die = (holds_it ? dwarf_child(&die, &die) : dwarf_siblingof(&die, &die)) == 0;
  }
  return found;
}

/// With split debug information, `lines` is the skeleton of the unit that describes the functions.
SourcePlace place_in_unit(Dwarf_Die& lines, std::vector<Dwarf_Die> functions, Dwarf_Addr address) {
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(&lines, DW_AT_comp_dir, &attribute));
  // A relative path starts from the folder in which the compiler ran.
  const auto path_of = [&](const char* file) -> std::string {
    if (file == nullptr) return {};
    return *file == '/' || folder == nullptr || *folder != '/' ? file : std::string{folder} + '/' + file;
  };
  SourcePlace place;
  Dwarf_Line* line = dwarf_getsrc_die(&lines, address);
  if (int number = 0; dwarf_lineno(line, &number) == 0)
    place = {.file = path_of(dwarf_linesrc(line, nullptr, nullptr)), .line = static_cast<unsigned>(number)};

  if (functions.empty()) return place;
  place.function = function_name(functions.back());
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&lines, &files, nullptr);
  for (std::size_t index = functions.size() - 1; index > 0; --index) {
    const char* file = dwarf_filesrc(files, number_in(functions[index], DW_AT_call_file), nullptr, nullptr);
    place.inlined_into.push_back({function_name(functions[index - 1]), path_of(file),
                                  static_cast<unsigned>(number_in(functions[index], DW_AT_call_line))});
  }
  return place;
}

/// Whether a mangled name is in the namespace, or local to a function that is.
bool is_in_namespace(std::string_view symbol, std::string_view mangled_namespace) {
  return symbol.starts_with("_Z") &&
         symbol.substr(std::min(symbol.find_first_not_of("ZNKRO", 1), symbol.size()))
             .starts_with(mangled_namespace);
}

/// Whether it is one of Thrust's or CUB's, or an overload of a Runtime API call from cuda_runtime.h.
bool is_toolkit_symbol(std::string_view symbol) {
  if (is_in_namespace(symbol, "6thrust") || is_in_namespace(symbol, "3cub")) return true;
  if (!symbol.starts_with("_Z")) return false;
  symbol.remove_prefix(symbol.starts_with("_ZL") ? 3 : 2);
  std::size_t length = 0;
  const char* const start = std::from_chars(symbol.data(), symbol.data() + symbol.size(), length).ptr;
  const std::string_view name = symbol.substr(static_cast<std::size_t>(start - symbol.data()), length);
  return name.starts_with("cuda") && (find_call(name) != nullptr || name == "cudaLaunchKernelEx" ||
                                      name.starts_with("cudaOccupancyMaxPotential"));
}

bool is_glue_symbol(std::string_view symbol) {
  if (is_toolkit_symbol(symbol)) return true;
  const auto has = [symbol](std::string_view part) { return symbol.find(part) != std::string_view::npos; };
  if (symbol.starts_with("__asan_") || symbol.starts_with("__interceptor_")) return true;
  if (is_in_namespace(symbol, "6__asan") || is_in_namespace(symbol, "11__sanitizer")) return true;
  if (!is_in_namespace(symbol, "7misfire") && !(is_in_namespace(symbol, "2tl") && has("ZN7misfire")))
    return false;
  if (has("8TestBody")) return false;
  if (!has("11FunctionRef")) return true;
  // The program's own callable may have been inlined into the function through which the runtime calls it.
  constexpr std::string_view kConstructor = ">::FunctionRef<";
  const std::string name = text::demangle(std::string{symbol}).value_or("");
  const std::size_t callable = name.find(kConstructor);
  return callable == std::string::npos ||
         std::string_view{name}.substr(callable + kConstructor.size()).starts_with("misfire::");
}

}  // namespace

/// One program or library.
class ObjectSource {
 public:
  explicit ObjectSource(const std::string& path) : path_{path}, object_{ElfFile::open(path)} {
    if (object_) object_->close_descriptor();
  }

  SourcePlace place_of(std::uint64_t return_offset) {
    if (!object_) return {};
    if (!has_read_units_) read_units();
    const std::uint64_t address = address_of(return_offset);
    SourcePlace place = described_place(address);
    if (place.function.empty() && debug_file_)
      place.function = readable_name(debug_file_->symbol_at(address));
    if (place.function.empty()) place.function = readable_name(object_->symbol_at(address));
    return place;
  }

  bool is_glue(std::uint64_t return_offset) {
    if (!object_) return false;
    if (!candidates_) list_candidates();
    const std::uint64_t address = address_of(return_offset);
    const auto holder = std::ranges::find_if(*candidates_, [&](const ElfFile::Function& function) {
      return address - function.address < function.bytes;
    });
    return holder != candidates_->end() && is_glue_symbol(holder->name);
  }

 private:
  struct End {
    void operator()(Dwarf* dwarf) const noexcept { dwarf_end(dwarf); }
  };
  struct Unit {
    Dwarf_CU* unit;
    Dwarf_Die die;
    std::optional<FunctionIndex> functions;
  };

  /// What follows a call may belong to the next line, or even to the next function.
  [[nodiscard]] std::uint64_t address_of(std::uint64_t return_offset) const {
    return object_->base_address() + return_offset - 1;
  }

  /// Keeps the few symbols that can be glue, so that a frame of a large library is quickly judged.
  void list_candidates() {
    candidates_ = object_->functions(SHT_SYMTAB);
    std::erase_if(*candidates_, [](const ElfFile::Function& function) {
      return !function.name.starts_with("__") && !is_in_namespace(function.name, "7misfire") &&
             !is_in_namespace(function.name, "2tl") && !is_in_namespace(function.name, "6__asan") &&
             !is_in_namespace(function.name, "11__sanitizer") && !is_toolkit_symbol(function.name);
    });
  }

  // The file is opened anew, since libdw finds .dwo files by way of its descriptor.
  void read_units() {
    has_read_units_ = true;
    debug_file_ = object_->find_debug_file();
    if (!debug_file_) debug_file_ = ElfFile::open(path_);
    if (!debug_file_) return;
    dwarf_.reset(dwarf_begin_elf(debug_file_->get(), DWARF_C_READ, nullptr));
    debug_file_->close_descriptor();
    Unit next{};
    while (dwarf_ &&
           dwarf_get_units(dwarf_.get(), next.unit, &next.unit, nullptr, nullptr, &next.die, nullptr) == 0) {
      units_.push_back(next);
    }
  }

  /// Clang writes no index of addresses, so this asks each unit.
  SourcePlace described_place(Dwarf_Addr address) {
    for (auto& [unit, die, functions] : units_) {
      if (dwarf_haspc(&die, address) != 1) continue;
      if (!functions) {
        Dwarf_Die split{};
        dwarf_cu_info(unit, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
        functions = index_functions(split.addr == nullptr ? die : split);
      }
      return place_in_unit(die, functions_at(*functions, address), address);
    }
    return {};
  }

  std::string path_;
  std::optional<ElfFile> object_;
  std::optional<std::vector<ElfFile::Function>> candidates_;
  bool has_read_units_ = false;
  std::optional<ElfFile> debug_file_;
  std::unique_ptr<Dwarf, End> dwarf_;
  std::vector<Unit> units_;
};

struct SourceFinder::Files {
  ObjectSource& operator[](const std::string& path) { return by_path.try_emplace(path, path).first->second; }

  std::map<std::string, ObjectSource> by_path;
  std::map<std::pair<std::string, std::uint64_t>, SourcePlace> places;
};

SourceFinder::SourceFinder() : files_{std::make_unique<Files>()} {}
SourceFinder::~SourceFinder() = default;

SourcePlace SourceFinder::place_of(const Frame& frame) {
  if (frame.line != 0) return {frame.function, frame.path, frame.line};
  const auto [place, is_new] = files_->places.try_emplace({frame.path, frame.offset});
  if (is_new) place->second = (*files_)[frame.path].place_of(frame.offset);
  return place->second;
}

bool SourceFinder::is_linked_glue(const Frame& frame) { return (*files_)[frame.path].is_glue(frame.offset); }

}  // namespace misfire::detail

#include <misfire/ptx/outline.h>

#include "loading/alignment.h"
#include "loading/declaration.h"
#include "loading/literal.h"
#include "loading/vocabulary.h"

#include <algorithm>

namespace misfire::ptx {
namespace {

class Outliner {
 public:
  explicit Outliner(std::string_view text) : tokens_{text} {}

  Outline run() && {
    read_version();
    try {
      outline_.target_line = tokens_.peek().line;
      tokens_.expect(".target");
      read_target();
      while (!tokens_.at_end()) read_directive();
    } catch (Error& error) {
      if (outline_.is_newer_than_known()) {
        error = {Error::Code::not_supported,
                 error.message + "; its version of the ISA is newer than the fake knows"};
      }
      throw;
    }
    return std::move(outline_);
  }

 private:
  void read_version() {
    if (!tokens_.accept(".version")) {
      tokens_.fail_expecting("'.version': this is not PTX, a cubin or a fatbin", Error::Code::invalid_image);
    }
    const std::string_view text = tokens_.peek().text;
    const std::size_t dot = text.find('.');
    const auto major = whole_number(text.substr(0, dot));
    const auto minor = dot == std::string_view::npos ? std::nullopt : whole_number(text.substr(dot + 1));
    if (!major || !minor) tokens_.fail_expecting("a version such as 8.0");
    // Programs provoke the driver's refusal with a version such as 99.0.
    constexpr unsigned kMostMajor = 49;
    if (*major > kMostMajor || (*minor > 9 && *major < kNewestVersion / 10))
      tokens_.fail("there is no PTX ISA " + quoted(text), Error::Code::unsupported_version);
    outline_.version = static_cast<unsigned>(*major * 10 + std::min<std::uint64_t>(*minor, 9));
    tokens_.take();
  }

  /// Of several architectures, the newest counts.
  void read_target() {
    do {
      const std::string_view name = tokens_.take_name();
      if (name == "debug" || name == "map_f64_to_f32" || name.starts_with("texmode_")) continue;
      if (!name.starts_with("sm_") && !name.starts_with("compute_"))
        tokens_.fail("there is no target " + quoted(name));
      const std::string_view number = name.substr(name.find('_') + 1, 4);
      const auto architecture =
          static_cast<unsigned>(whole_number(number.substr(0, number.find_first_of("af"))).value_or(0));
      if (architecture < outline_.architecture) continue;
      outline_.target = name;
      outline_.architecture = architecture;
    } while (tokens_.accept(","));
    if (outline_.architecture == 0) tokens_.fail("'.target' names no architecture, such as sm_75");
  }

  void read_directive() {
    if (tokens_.accept(".section")) {
      while (!tokens_.accept("}")) tokens_.take();
    } else if (tokens_.accept(".target")) {
      read_target();
    } else if (tokens_.accept(".address_size")) {
      if (read_count(tokens_) != 64) tokens_.fail("only '.address_size 64' is supported");
    } else if (tokens_.accept(".alias")) {
      const std::string_view alias = tokens_.take_name();
      tokens_.expect(",");
      outline_.aliases.emplace_back(alias, tokens_.take_name());
      tokens_.expect(";");
    } else if (const auto remark = tokens_.take_remark(); !remark) {
      read_declaration();
    } else if (const std::string_view path = remark->values[1];
               remark->directive == ".file" && path.size() > 2) {
      outline_.files.emplace(remark->values[0], path.substr(1, path.size() - 2));
    }
  }

  void read_declaration() {
    const Linkage linkage = read_linkage(tokens_);
    if (tokens_.accept(".entry")) return read_function(linkage, true);
    if (tokens_.accept(".func")) return read_function(linkage, false);
    std::optional<std::vector<Variable>> variables = accept_variables(tokens_);
    if (!variables) tokens_.fail_expecting("a directive");
    for (Variable& variable : *variables) {
      variable.linkage = linkage;
      outline_.variables.push_back(std::move(variable));
    }
  }

  void read_function(Linkage linkage, bool is_kernel) {
    Function function = read_prototype(tokens_, is_kernel);
    function.linkage = linkage;
    if (function.is_kernel) place_parameters(function);
    while (!tokens_.peek().is('{')) {
      if (tokens_.accept(";") || is_at_next_declaration())
        return outline_.declared.push_back(std::move(function));
      if (tokens_.peek().kind != Token::Kind::directive) tokens_.fail_expecting("a function's body");
      read_tuning(function);
    }
    function.body_line = tokens_.peek().line;
    function.body = skip_body();
    outline_.functions.push_back(std::move(function));
  }

  /// A prototype needs no semicolon.
  [[nodiscard]] bool is_at_next_declaration() const {
    constexpr std::string_view kStarts[] = {".visible", ".extern", ".weak",   ".common", ".entry",
                                            ".func",    ".global", ".const",  ".shared", ".align",
                                            ".alias",   ".file",   ".section"};
    return tokens_.at_end() || std::ranges::count(kStarts, tokens_.peek().text) != 0;
  }

  void place_parameters(Function& kernel) const {
    for (Variable& parameter : kernel.parameters) {
      if (parameter.space != Space::param) tokens_.fail("a kernel's parameters must be '.param'");
      parameter.offset = align_up(kernel.parameter_bytes, parameter.alignment);
      kernel.parameter_bytes = parameter.offset + parameter.size;
      if (kernel.parameter_bytes > kMaxParameterBytes) {
        tokens_.fail("the parameters are over the limit of " + std::to_string(kMaxParameterBytes) + " bytes");
      }
    }
  }

  void read_tuning(Function& function) {
    const std::string_view directive = tokens_.take().text;
    if (directive == ".pragma") return tokens_.skip_statement();
    Function::Threads numbers{1, 1, 1};
    for (unsigned& number : numbers) {
      if (tokens_.peek().kind != Token::Kind::number) break;
      number = read_count(tokens_);
      if (!tokens_.accept(",")) break;
    }
    if (directive == ".maxntid") function.most_threads = numbers;
    if (directive == ".reqntid") function.required_threads = numbers;
    if (directive == ".reqnctapercluster") function.clusters.required_blocks = numbers;
    if (directive == ".maxclusterrank") function.clusters.most_blocks = numbers.front();
    if (directive == ".explicitcluster") function.clusters.are_explicit = true;
    if (directive == ".blocksareclusters") function.clusters.are_counted_by_grid = true;
  }

  std::string_view skip_body() {
    const char* start = tokens_.take().text.data() + 1;
    for (int depth = 1; !tokens_.at_end();) {
      if (tokens_.accept("{")) {
        tokens_.check_nesting(++depth);
      } else if (tokens_.peek().is('}')) {
        const char* close = tokens_.take().text.data();
        if (--depth == 0) return {start, close};
      } else {
        skip_body_statement();
      }
    }
    tokens_.fail_expecting("'}'");
  }

  void skip_body_statement() {
    if (tokens_.accept(".target")) return read_target();
    if (tokens_.take_remark()) return;
    const Token next = tokens_.peek();
    if (next.kind == Token::Kind::directive || next.is(';')) return tokens_.skip_statement();
    if (tokens_.accept("@")) {
      tokens_.accept("!");
      tokens_.take_name();
    }
    const Token first = tokens_.peek();
    tokens_.take_name();
    if (tokens_.accept(":")) return;
    if (!is_instruction(first.text) && !outline_.is_newer_than_known())
      refuse(first.line, quoted(first.text) + " is not an instruction");
    tokens_.skip_statement();
  }

  Tokens tokens_;
  Outline outline_;
};

}  // namespace

Result<Outline> outline(std::string_view text) {
  try {
    return Outliner{text}.run();
  } catch (Error& error) {
    return tl::unexpected{std::move(error)};
  }
}

}  // namespace misfire::ptx

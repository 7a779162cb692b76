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
    read_target();
    while (!tokens_.at_end()) read_directive();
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
    if (*major > kNewestVersion / 10 || *minor > 9 || *major * 10 + *minor > kNewestVersion) {
      tokens_.fail("PTX ISA " + quoted(text) + " is not known; the newest is " +
                       std::to_string(kNewestVersion / 10) + "." + std::to_string(kNewestVersion % 10),
                   Error::Code::unsupported_version);
    }
    outline_.version = static_cast<unsigned>(*major * 10 + *minor);
    tokens_.take();
  }

  void read_target() {
    tokens_.expect(".target");
    do {
      const std::string_view name = tokens_.take_name();
      if (!name.starts_with("sm_") && !name.starts_with("compute_")) continue;
      const std::string_view number = name.substr(name.find('_') + 1, 4);
      outline_.target = name;
      outline_.architecture =
          static_cast<unsigned>(whole_number(number.substr(0, number.find_first_of("af"))).value_or(0));
    } while (tokens_.accept(","));
    if (outline_.architecture == 0) tokens_.fail("'.target' names no architecture, such as sm_75");
  }

  void read_directive() {
    if (tokens_.accept(".section")) {
      while (!tokens_.accept("}")) tokens_.take();
    } else if (tokens_.accept(".address_size")) {
      if (read_count(tokens_) != 64) tokens_.fail("only '.address_size 64' is supported");
    } else if (tokens_.peek().text == ".file") {
      tokens_.skip_line();
    } else if (tokens_.accept(".pragma")) {
      tokens_.skip_statement();
    } else if (tokens_.accept(".alias")) {
      const std::string_view alias = tokens_.take_name();
      tokens_.expect(",");
      outline_.aliases.emplace_back(alias, tokens_.take_name());
      tokens_.expect(";");
    } else if (!tokens_.accept(";")) {
      read_declaration();
    }
  }

  Linkage read_linkage() {
    if (tokens_.accept(".visible")) return Linkage::visible;
    if (tokens_.accept(".extern")) return Linkage::external;
    return tokens_.accept(".weak") || tokens_.accept(".common") ? Linkage::weak : Linkage::internal;
  }

  void read_declaration() {
    const Linkage linkage = read_linkage();
    if (tokens_.accept(".entry")) return read_function({.is_kernel = true, .linkage = linkage});
    if (tokens_.accept(".func")) return read_function({.linkage = linkage});
    const std::optional<Space> space = accept_space(tokens_);
    if (!space) tokens_.fail_expecting("a directive");
    for (Variable& variable : read_variables(tokens_, *space)) {
      variable.linkage = linkage;
      outline_.variables.push_back(std::move(variable));
    }
  }

  void read_function(Function function) {
    if (!function.is_kernel) function.results = read_parameters(tokens_);
    function.name = tokens_.take_name();
    function.parameters = read_parameters(tokens_);
    if (function.is_kernel) place_parameters(function);
    while (!tokens_.peek().is('{')) {
      if (tokens_.peek().kind != Token::Kind::directive) {
        if (!tokens_.accept(";")) tokens_.fail_expecting("a function's body");
        return outline_.declared.push_back(function.name);
      }
      read_tuning(function);
    }
    function.body_line = tokens_.peek().line;
    function.body = skip_body();
    outline_.functions.push_back(std::move(function));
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
    if (directive == ".reqnctapercluster" || directive == ".explicitcluster") function.needs_clusters = true;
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
    const Token next = tokens_.peek();
    if (next.text == ".loc" || next.text == ".file") return tokens_.skip_line();
    if (next.kind == Token::Kind::directive || next.is(';')) return tokens_.skip_statement();
    if (tokens_.accept("@")) {
      tokens_.accept("!");
      tokens_.take_name();
    }
    const Token first = tokens_.peek();
    tokens_.take_name();
    if (tokens_.accept(":")) return;
    if (!is_instruction(first.text)) refuse(first.line, quoted(first.text) + " is not an instruction");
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

#include <misfire/ptx/lexer.h>
#include <misfire/ptx/outline.h>

#include "vocabulary.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <unordered_set>
#include <utility>

namespace misfire::ptx {
namespace {

std::optional<std::uint32_t> whole_number(std::string_view digits, int base = 10) {
  std::uint32_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  return error == std::errc{} && stop == end ? std::optional{value} : std::nullopt;
}

/// The first error is kept, and turns the rest of the input into its end, so every loop stops.
class Outliner {
 public:
  explicit Outliner(std::string_view text) : lexer_{text}, token_{lexer_.next()} {}

  Result<Outline> run() && {
    read_version();
    read_target();
    while (!at_end()) read_declaration();
    if (error_) return tl::unexpected{std::move(*error_)};
    return std::move(outline_);
  }

 private:
  using Kind = Token::Kind;

  bool at_end() const { return token_.kind == Kind::end; }

  void fail(const std::string& what, Error::Code code = Error::Code::invalid_ptx) {
    if (!error_) error_ = Error{code, "PTX line " + std::to_string(token_.line) + ": " + what};
    token_ = {};
  }

  void fail_expecting(std::string_view what, Error::Code code = Error::Code::invalid_ptx) {
    const bool printable = !at_end() && token_.kind != Kind::invalid && token_.kind != Kind::string;
    fail("expected " + std::string{what} + (printable ? ", found " + quoted(token_.text) : ""), code);
  }

  static std::string quoted(std::string_view text) { return "'" + std::string{text.substr(0, 80)} + "'"; }

  Token take() {
    const Token taken = token_;
    if (!at_end()) token_ = lexer_.next();
    if (token_.kind == Kind::invalid) fail("a stray byte, or a string or comment that never ends");
    return taken;
  }

  bool accept(std::string_view text) {
    if (token_.text != text) return false;
    take();
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail_expecting(quoted(text));
  }

  std::string_view take_name() {
    if (token_.kind != Kind::word) fail_expecting("a name");
    return take().text;
  }

  std::size_t take_count() {
    const std::string_view text = token_.text;
    const auto value = text.starts_with("0x")  ? whole_number(text.substr(2), 16)
                       : text.starts_with('0') ? whole_number(text, 8)
                                               : whole_number(text);
    if (!value) fail_expecting("a whole number");
    take();
    return value.value_or(0);
  }

  void read_version() {
    if (token_.text != ".version") {
      return fail_expecting("'.version': this is not PTX, a cubin or a fatbin", Error::Code::invalid_image);
    }
    take();
    const std::string_view text = token_.text;
    const std::size_t dot = text.find('.');
    const auto major = whole_number(text.substr(0, dot));
    const auto minor = dot == std::string_view::npos ? std::nullopt : whole_number(text.substr(dot + 1));
    if (!major || !minor) return fail_expecting("a version such as 8.0");
    if (*major > kNewestVersion / 10 || *minor > 9 || *major * 10 + *minor > kNewestVersion) {
      return fail("PTX ISA " + quoted(text) + " is not known; the newest is " +
                      std::to_string(kNewestVersion / 10) + "." + std::to_string(kNewestVersion % 10),
                  Error::Code::unsupported_version);
    }
    outline_.version = *major * 10 + *minor;
    take();
  }

  void read_target() {
    expect(".target");
    do {
      const std::string_view name = take_name();
      if (!name.starts_with("sm_") && !name.starts_with("compute_")) continue;
      const std::string_view number = name.substr(name.find('_') + 1);
      outline_.target = name;
      outline_.architecture = whole_number(number.substr(0, number.find_first_of("af"))).value_or(0);
    } while (accept(","));
    if (outline_.architecture == 0) fail("'.target' names no architecture, such as sm_75");
  }

  void read_declaration() {
    if (accept(".visible") || accept(".extern") || accept(".weak") || accept(".common")) {
      if (at_end()) fail_expecting("a declaration");
    } else if (accept(".entry")) {
      read_kernel();
    } else if (accept(".func")) {
      if (reach_body()) skip_body();
    } else if (accept(".section")) {
      while (!at_end() && !accept("{")) take();
      while (!at_end() && !token_.is('}')) take();
      expect("}");
    } else if (accept(".address_size")) {
      if (take_count() != 64) fail("only '.address_size 64' is supported");
    } else if (token_.text == ".file") {
      skip_line();
    } else if (token_.kind == Kind::directive) {
      skip_statement();
    } else {
      fail_expecting("a directive");
    }
  }

  void read_kernel() {
    Kernel kernel;
    kernel.name = take_name();
    if (accept("(") && !accept(")")) {
      do {
        read_parameter(kernel);
      } while (accept(","));
      expect(")");
    }
    if (!reach_body()) return;
    if (!defined_.insert(kernel.name).second)
      return fail("kernel " + quoted(kernel.name) + " is defined twice");
    kernel.body_line = token_.line;
    kernel.body = skip_body();
    outline_.kernels.push_back(std::move(kernel));
  }

  void read_parameter(Kernel& kernel) {
    expect(".param");
    Parameter parameter;
    bool describes_pointee = false;
    while (token_.kind == Kind::directive) {
      const std::string_view directive = take().text;
      if (directive == ".align") {
        const std::size_t alignment = take_count();
        if (!std::has_single_bit(alignment)) return fail("an alignment must be a power of two");
        if (!describes_pointee) parameter.alignment = alignment;
      } else if (directive == ".ptr") {
        describes_pointee = true;
      } else if (const std::size_t size = size_of_type(directive); size != 0) {
        parameter.size = size;
      } else if (!describes_pointee) {
        return fail(quoted(directive) + " is not a parameter's type");
      }
    }
    if (parameter.size == 0) return fail_expecting("a parameter's type");
    parameter.alignment = std::max(parameter.alignment, parameter.size);
    parameter.name = take_name();
    while (parameter.size <= kMaxParameterBytes && accept("[")) {
      parameter.size *= take_count();
      expect("]");
    }
    parameter.offset = (kernel.parameter_bytes + parameter.alignment - 1) & ~(parameter.alignment - 1);
    kernel.parameter_bytes = parameter.offset + parameter.size;
    if (kernel.parameter_bytes > kMaxParameterBytes) {
      return fail("the parameters are over the limit of " + std::to_string(kMaxParameterBytes) + " bytes");
    }
    kernel.parameters.push_back(parameter);
  }

  /// Moves to a function's opening brace. False for a declaration, which has none.
  bool reach_body() {
    while (!at_end() && !token_.is('{')) {
      if (accept(";")) return false;
      if (take().text == ".pragma") skip_statement();
    }
    if (at_end()) fail_expecting("a function's body");
    return !at_end();
  }

  std::string_view skip_body() {
    const char* start = take().text.data() + 1;
    for (int depth = 1; !at_end();) {
      if (token_.is('{')) {
        if (++depth > kMaxNesting) fail_nesting();
        take();
      } else if (token_.is('}')) {
        const char* close = take().text.data();
        if (--depth == 0) return {start, close};
      } else {
        skip_body_statement();
      }
    }
    fail_expecting("'}'");
    return {};
  }

  void skip_body_statement() {
    if (token_.text == ".loc" || token_.text == ".file") return skip_line();
    if (token_.kind == Kind::directive || token_.is(';')) return skip_statement();
    if (accept("@")) {
      accept("!");
      take_name();
    }
    const Token first = token_;
    take_name();
    if (accept(":")) return;
    if (is_instruction(first.text)) return skip_statement();
    token_ = first;
    fail(quoted(first.text) + " is not an instruction");
  }

  /// Braces within a statement hold a vector or an initial value.
  void skip_statement() {
    int depth = 0;
    while (!at_end() && !token_.is(';')) {
      if (token_.is('{') && ++depth > kMaxNesting) return fail_nesting();
      if (token_.is('}') && --depth < 0) break;
      take();
    }
    if (depth > 0) fail_expecting("'}'");
    expect(";");
  }

  /// The debugging directives end with their line.
  void skip_line() {
    const std::uint32_t line = token_.line;
    while (!at_end() && token_.line == line && !token_.is('}')) take();
  }

  void fail_nesting() { fail("braces are nested past the limit of " + std::to_string(kMaxNesting)); }

  Lexer lexer_;
  Token token_;
  Outline outline_;
  std::unordered_set<std::string_view> defined_;
  std::optional<Error> error_;
};

}  // namespace

Result<Outline> outline(std::string_view text) { return Outliner{text}.run(); }

}  // namespace misfire::ptx

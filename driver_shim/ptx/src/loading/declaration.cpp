#include "loading/declaration.h"

#include "loading/literal.h"
#include "loading/vocabulary.h"

#include <misfire/ptx/image.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace misfire::ptx {
namespace {

/// More than any device has, and little enough that no sum of sizes overflows.
constexpr std::size_t kMaxVariableBytes = std::size_t{1} << 40;

unsigned read_alignment(Tokens& tokens) {
  const unsigned alignment = read_count(tokens);
  if (!std::has_single_bit(alignment)) tokens.fail("an alignment must be a power of two");
  return alignment;
}

/// What follows `.attribute`.
void read_managed_attribute(Tokens& tokens) {
  tokens.expect("(");
  if (!tokens.accept(".managed")) tokens.fail_expecting("'.managed'", Error::Code::not_supported);
  tokens.expect(")");
}

/// Reads all that comes between the space and the name.
Variable read_kind(Tokens& tokens, Space space) {
  Variable variable{.space = space};
  std::optional<Type> type;
  bool describes_pointee = false;
  while (tokens.peek().kind == Token::Kind::directive) {
    const std::string_view word = tokens.take().text.substr(1);
    if (word == "align") {
      const unsigned alignment = read_alignment(tokens);
      if (!describes_pointee) variable.alignment = alignment;
    } else if (word == "ptr") {
      describes_pointee = true;
    } else if (word == "v2" || word == "v4") {
      variable.vector = word == "v2" ? 2 : 4;
    } else if (word == "attribute") {
      read_managed_attribute(tokens);
      variable.is_managed = true;
    } else if (const auto named = type_named(word)) {
      type = named;
    } else if (!describes_pointee || !space_named(word)) {
      tokens.fail(quoted(word) + " is not a type");
    }
  }
  if (!type) tokens.fail_expecting("a type");
  variable.type = *type;
  variable.size = size_of(*type) * variable.vector;
  variable.alignment = std::max(variable.alignment, variable.size);
  return variable;
}

/// Reads the name and the dimensions. Gives the size of the whole, and then of an element at each depth.
/// A run of no variables gets no name.
std::vector<std::size_t> read_shape(Tokens& tokens, Variable& variable) {
  variable.line = tokens.peek().line;
  variable.name = tokens.take_name();
  if (tokens.accept("<")) {
    // Not an expression, which would take the closing bracket for a shift.
    variable.count = read_number(tokens).bits;
    tokens.expect(">");
    if (variable.count == 0) variable.name = {};
  }
  std::vector<std::size_t> sizes;
  while (tokens.accept("[")) {
    tokens.check_nesting(static_cast<int>(sizes.size()));
    sizes.push_back(tokens.peek().is(']') ? 0 : read_literal(tokens).bits);
    tokens.expect("]");
  }
  variable.is_array = !sizes.empty();
  if (variable.vector > 1) sizes.push_back(variable.vector);
  sizes.push_back(size_of(variable.type));
  for (std::size_t depth = sizes.size() - 1; depth-- > 0;) {
    if (__builtin_mul_overflow(sizes[depth], sizes[depth + 1], &sizes[depth]) ||
        sizes[depth] > kMaxVariableBytes) {
      tokens.fail(quoted(variable.name) + " is larger than any device's memory");
    }
  }
  variable.size = sizes.front();
  return sizes;
}

class InitialValueReader {
 public:
  InitialValueReader(Tokens& tokens, Variable& variable, std::vector<std::size_t> sizes)
      : tokens_{tokens}, variable_{variable}, sizes_{std::move(sizes)} {}

  void read() {
    const std::size_t end = read_value(0, 0);
    if (variable_.size == 0) variable_.size = end;
  }

 private:
  /// Gives the offset at which it ends.
  std::size_t read_value(std::size_t offset, std::size_t depth) {
    if (depth + 1 == sizes_.size() || (depth > 0 && !tokens_.peek().is('{'))) return read_element(offset);
    tokens_.expect("{");
    std::size_t end = offset;
    if (!tokens_.peek().is('}')) {
      do {
        end = read_value(end, depth + 1);
      } while (tokens_.accept(","));
    }
    tokens_.expect("}");
    if (sizes_[depth] == 0) return end;
    if (end > offset + sizes_[depth]) tokens_.fail(quoted(variable_.name) + " has too many initial values");
    return offset + sizes_[depth];
  }

  std::size_t read_element(std::size_t offset) {
    const std::size_t bytes = sizes_.back();
    if (offset + bytes > kMaxImageBytes) tokens_.fail("an initial value is over the limit of 256 MiB");
    variable_.initial.resize(offset + bytes);
    if (is_at_name(tokens_)) {
      read_address({.offset = offset, .bytes = bytes});
    } else if (const std::optional<Literal> literal = read_literal_or_mask(offset)) {
      if (!literal->suits(variable_.type))
        tokens_.fail("the initial value of " + quoted(variable_.name) + " has the wrong type");
      const std::uint64_t bits = literal->as(variable_.type);
      std::memcpy(&variable_.initial[offset], &bits, std::min(bytes, sizeof bits));
    }
    return offset + bytes;
  }

  /// `0xFF00(x)` is the second byte of x. Gives nothing if x is an address.
  std::optional<Literal> read_literal_or_mask(std::size_t offset) {
    if (tokens_.peek().kind != Token::Kind::number) return read_literal(tokens_);
    const Literal first = read_number(tokens_);
    if (!tokens_.accept("(")) return read_rest_of_literal(tokens_, first);
    const auto shift = static_cast<unsigned>(std::countr_zero(first.bits));
    if (first.bits == 0 || first.bits >> shift != 0xff) tokens_.fail("a mask must select one byte");
    std::optional<Literal> byte;
    if (is_at_name(tokens_)) {
      read_address({.offset = offset, .bytes = 1, .shift = shift});
    } else {
      byte = Literal{.bits = read_literal(tokens_).bits >> shift & 0xff};
    }
    tokens_.expect(")");
    return byte;
  }

  void read_address(Relocation relocation) {
    relocation.symbol = tokens_.take_name();
    // Global and constant memory have the same addresses as generic ones.
    if (relocation.symbol == "generic" && tokens_.accept("(")) {
      relocation.symbol = tokens_.take_name();
      tokens_.expect(")");
    }
    relocation.addend = read_offset(tokens_);
    variable_.relocations.push_back(relocation);
  }

  Tokens& tokens_;
  Variable& variable_;
  std::vector<std::size_t> sizes_;
};

std::optional<Space> accept_space(Tokens& tokens) {
  if (tokens.peek().kind != Token::Kind::directive) return std::nullopt;
  const std::optional<Space> space = space_named(tokens.peek().text.substr(1));
  if (space) tokens.take();
  return space;
}

std::vector<Variable> read_variables(Tokens& tokens, Space space) {
  const Variable kind = read_kind(tokens, space);
  std::vector<Variable> variables;
  do {
    Variable& variable = variables.emplace_back(kind);
    std::vector<std::size_t> sizes = read_shape(tokens, variable);
    if (!tokens.accept("=")) continue;
    if (space != Space::global && space != Space::constant) {
      tokens.fail("only global and constant variables can have initial values");
    }
    if (variable.type >= Type::texref) {
      // No kernel that uses a reference can be run, so its fields do not matter.
      while (!tokens.accept("}")) tokens.take();
    } else {
      InitialValueReader{tokens, variable, std::move(sizes)}.read();
    }
  } while (tokens.accept(","));
  tokens.expect(";");
  std::erase_if(variables, [](const Variable& variable) { return variable.name.empty(); });
  return variables;
}

std::vector<Variable> read_parameters(Tokens& tokens) {
  std::vector<Variable> parameters;
  if (!tokens.accept("(") || tokens.accept(")")) return parameters;
  do {
    const Space space = tokens.accept(".reg") ? Space::reg : Space::param;
    if (space == Space::param) tokens.expect(".param");
    read_shape(tokens, parameters.emplace_back(read_kind(tokens, space)));
    if (parameters.back().count != 0 || parameters.back().name.empty())
      tokens.fail("a parameter cannot be a run of variables");
  } while (tokens.accept(","));
  tokens.expect(")");
  return parameters;
}

}  // namespace

Linkage read_linkage(Tokens& tokens) {
  if (tokens.accept(".visible")) return Linkage::visible;
  if (tokens.accept(".extern")) return Linkage::external;
  return tokens.accept(".weak") || tokens.accept(".common") ? Linkage::weak : Linkage::internal;
}

std::optional<std::vector<Variable>> accept_variables(Tokens& tokens) {
  const bool is_managed = tokens.accept(".attribute");
  if (is_managed) read_managed_attribute(tokens);
  if (tokens.peek().text == ".tex")
    tokens.fail("the state space '.tex' is not supported", Error::Code::not_supported);
  const unsigned alignment = tokens.accept(".align") ? read_alignment(tokens) : 1;
  const std::optional<Space> space = accept_space(tokens);
  if (!space) return std::nullopt;
  std::vector<Variable> variables = read_variables(tokens, *space);
  for (Variable& variable : variables) {
    variable.alignment = std::max<std::size_t>(variable.alignment, alignment);
    variable.is_managed |= is_managed;
  }
  return variables;
}

Function read_prototype(Tokens& tokens, bool is_kernel) {
  Function function{.is_kernel = is_kernel, .line = tokens.peek().line};
  if (tokens.accept(".attribute"))
    tokens.fail("a function's attributes are not supported", Error::Code::not_supported);
  if (!is_kernel) function.results = read_parameters(tokens);
  function.name = tokens.take_name();
  function.parameters = read_parameters(tokens);
  return function;
}

unsigned read_count(Tokens& tokens) {
  const Literal number = read_number(tokens);
  if (number.kind != Literal::Kind::integer || number.bits > std::numeric_limits<unsigned>::max()) {
    tokens.fail("expected a whole number of up to 32 bits");
  }
  return static_cast<unsigned>(number.bits);
}

}  // namespace misfire::ptx

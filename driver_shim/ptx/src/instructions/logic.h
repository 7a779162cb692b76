// Boolean operators on predicates, which other families also end with.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

/// In the order of .and, .or and .xor.
enum class Connective : std::uint8_t { both, either, differ };

[[nodiscard]] std::optional<Connective> take_connective(Statement& statement);

void emit_connective(Statement& statement, Connective connective, Row result, Row a, Row b);

}  // namespace misfire::ptx

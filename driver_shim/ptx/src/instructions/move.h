// Moves between rows, which the handling of operands also needs.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

void emit_copy(Statement& statement, Row to, Row from, Width width);
void emit_inversion(Statement& statement, Row to, Row predicate);
void emit_widening(Statement& statement, Row to, Row from, bool has_sign);
void emit_narrowing(Statement& statement, Row to, Row from);
/// Between wide rows.
void emit_offset(Statement& statement, Row to, Row from, std::uint64_t offset);

}  // namespace misfire::ptx

// The address of an array's element.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

/// All three rows are wide.
void emit_indexing(Statement& statement, Row to, Row start, Row index, std::uint64_t element_bytes);

}  // namespace misfire::ptx

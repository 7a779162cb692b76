#include "instructions/indexing.h"

#include "instructions/lanewise.h"
#include "instructions/numbers.h"

namespace misfire::ptx {
namespace {

U64 address_of_element(U64 start, U64 index, U64 element_bytes) { return start + index * element_bytes; }

}  // namespace

void emit_indexing(Statement& statement, Row to, Row start, Row index, std::uint64_t element_bytes) {
  plain(address_of_element).emit(statement, {to, start, index, statement.constant(element_bytes, Type::u64)});
}

}  // namespace misfire::ptx

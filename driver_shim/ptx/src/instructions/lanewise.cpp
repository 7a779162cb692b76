#include "instructions/lanewise.h"

namespace misfire::ptx {

void Lanewise::emit(Statement& statement, Options options) const {
  std::array<Row, Instruction::kMaxRows> rows{statement.destination(0, types[0])};
  for (std::size_t index = 1; index < types.size(); ++index)
    rows[index] = statement.source(index, types[index]);
  statement.emit(handler, rows, options.bits).immediate = function;
}

void Lanewise::emit(Statement& statement, std::initializer_list<Row> rows, Options options) const {
  statement.emit(handler, rows, options.bits).immediate = function;
}

}  // namespace misfire::ptx

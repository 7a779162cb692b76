// Moves between registers and the slots in which arguments and results travel.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

void emit_slot_load(Statement& statement, const Operand& to, Type type, Slot slot);
void emit_slot_store(Statement& statement, const Operand& from, Type type, Slot slot);

}  // namespace misfire::ptx

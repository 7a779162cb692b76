// Branches, calls, and the ways in which a thread ends.
#include "decoding/routine_builder.h"
#include "instructions/families.h"
#include "instructions/memory.h"
#include "running/warp.h"

namespace misfire::ptx {
namespace control {
namespace {

void emit_flow(Statement& statement, Flow flow, std::uint64_t immediate = 0, Row row = {}) {
  Instruction& instruction = statement.emit(nullptr, {row});
  instruction.flow = flow;
  instruction.immediate = immediate;
}

void trap(const Instruction& /*instruction*/, Registers /*registers*/, Mask active, Warp& warp) {
  warp.fault(KernelFault::Code::trap, first_lane(active), "executed a trap");
}

void sleep(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  constexpr std::uint32_t kLongestSleep = 1'000'000;
  warp.grid().waited +=
      std::min(registers.lanes<std::uint32_t>(instruction.rows[0])[first_lane(active)], kLongestSleep);
  warp.poll();
}

void decode_branch(Statement& statement) {
  statement.take("uni");
  emit_flow(statement, Flow::branch,
            statement.builder().use_label(statement.operand(0).name, statement.line()));
}

void decode_indexed_branch(Statement& statement) {
  statement.take("uni");
  if (!statement.take("idx")) statement.invalid("expected .idx");
  const std::optional<std::size_t> table = statement.builder().find_branch_table(statement.operand(1).name);
  if (!table) statement.invalid("expected the label of a .branchtargets list");
  emit_flow(statement, Flow::indexed_branch, *table, statement.source(0, Type::u32));
}

void decode_return(Statement& statement) {
  statement.take("uni");
  const RoutineBuilder& builder = statement.builder();
  for (std::size_t index = 0; const Variable& result : builder.function().results) {
    const Slot slot = builder.routine().results[index++];
    if (result.space == Space::reg) emit_slot_store(statement, {.name = result.name}, result.type, slot);
  }
  emit_flow(statement, builder.function().is_kernel ? Flow::exit : Flow::leave);
}

void decode_sleep(Statement& statement) {
  if (!statement.take("u32")) statement.invalid("expected .u32");
  statement.emit(sleep, {statement.source(0, Type::u32)});
}

/// Compilers pass variables in parameter space. A register or a number needs a slot made for it.
class CallDecoder {
 public:
  explicit CallDecoder(Statement& statement) : statement_{statement}, builder_{statement.builder()} {}

  void decode() {
    statement_.take("uni");
    const std::vector<Operand> results = take_list();
    const Operand& target = statement_.operand(next_++);
    const std::vector<Operand> arguments = take_list();

    CallPlan plan;
    Row address{};
    const Program::Symbol* callee = nullptr;
    if (builder_.find_register(target)) {
      address = statement_.source(target, Type::u64);
      statement_.operand(next_);  // the prototype, or the list of targets
      builder_.code().note_indirect_call();
    } else if (callee = builder_.find_function(target.name); callee != nullptr) {
      plan.callee = &builder_.code().routine_of(*callee);
      if (arguments.size() != callee->function->parameters.size())
        statement_.invalid("the arguments do not fit " + quoted(target.name));
    } else if (plan.builtin = find_builtin(target.name); plan.builtin == nullptr) {
      if (is_of_device_runtime(target.name))
        statement_.unsupported("it calls " + std::string{target.name} + kOfDeviceRuntime);
      statement_.invalid(quoted(target.name) + " is not a function");
    }

    builder_.open_scope();
    for (std::size_t index = 0; const Operand& argument : arguments) {
      const Type type =
          type_of(argument, callee == nullptr ? Type::b64 : callee->function->parameters[index++].type);
      plan.arguments.push_back(slot_of(argument, type));
      if (!is_in_memory(argument)) emit_slot_store(statement_, argument, type, plan.arguments.back());
    }
    for (const Operand& result : results) plan.results.push_back(slot_of(result, type_of(result, Type::b64)));
    emit_flow(statement_, Flow::call, builder_.routine().calls.size(), address);
    for (std::size_t index = 0; const Operand& result : results) {
      const Slot slot = plan.results[index++];
      if (!is_in_memory(result)) emit_slot_load(statement_, result, type_of(result, Type::b64), slot);
    }
    builder_.close_scope();
    builder_.routine().calls.push_back(std::move(plan));
  }

 private:
  std::vector<Operand> take_list() {
    if (next_ == statement_.operand_count() || statement_.operand(next_).kind != Operand::Kind::list)
      return {};
    return statement_.operand(next_++).parts;
  }

  bool is_in_memory(const Operand& operand) const {
    const std::optional<Place> place = builder_.find_place(operand.name);
    return place && place->base == Place::Base::frame;
  }

  Type type_of(const Operand& operand, Type otherwise) const {
    const std::optional<Register> named = builder_.find_register(operand);
    return named ? named->type : otherwise;
  }

  Slot slot_of(const Operand& operand, Type type) const {
    if (!is_in_memory(operand)) return builder_.reserve_local(size_of(type), size_of(type));
    const Place place = *builder_.find_place(operand.name);
    return {place.offset, place.bytes};
  }

  Statement& statement_;
  RoutineBuilder& builder_;
  std::size_t next_ = 0;
};

constexpr Decoder kDecoders[] = {{"bra", decode_branch},
                                 {"brx", decode_indexed_branch},
                                 {"call", [](Statement& statement) { CallDecoder{statement}.decode(); }},
                                 {"ret", decode_return},
                                 {"exit", [](Statement& statement) { emit_flow(statement, Flow::exit); }},
                                 {"trap", [](Statement& statement) { statement.emit(trap, {}); }},
                                 {"nanosleep", decode_sleep}};

}  // namespace
}  // namespace control

bool decode_control(Statement& statement) { return decode_by_opcode(statement, control::kDecoders); }

}  // namespace misfire::ptx

#include "decoding/code_builder.h"

#include "decoding/body.h"
#include "instructions/families.h"
#include "loading/alignment.h"
#include "loading/tokens.h"

#include <misfire/ptx/image.h>

#include <algorithm>

namespace misfire::ptx {

std::shared_ptr<const Code> CodeBuilder::build(const Program::Symbol& kernel) && {
  if (kernel.function->clusters.are_counted_by_grid) {
    refuse(kernel.function->body_line, "'.blocksareclusters' is not supported", Error::Code::not_supported);
  }
  constexpr unsigned kFirstWithIndependentLanes = 70;
  code_->has_lanes_in_step =
      instance_.program().units()[kernel.unit].outline.architecture < kFirstWithIndependentLanes;
  routine_of(kernel);
  std::size_t next = 0;
  for (; next < symbols_.size(); ++next) decode_body(*this, symbols_[next], code_->routines[next]);

  if (calls_indirectly_) add_functions_with_addresses();
  for (; next < symbols_.size(); ++next) {
    try {
      decode_body(*this, symbols_[next], code_->routines[next]);
    } catch (Error& error) {
      code_->routines[next].refusal = std::move(error);
    }
  }
  place_dynamic_shared();
  return std::move(code_);
}

const Routine& CodeBuilder::routine_of(const Program::Symbol& function) {
  const Routine*& known = code_->by_address[instance_.address_of(function)];
  if (known == nullptr) {
    known = &code_->routines.emplace_back(
        Routine{.index = symbols_.size(), .name = std::string{function.function->name}});
    symbols_.push_back(function);
  }
  return *known;
}

void CodeBuilder::require_ptx(const Program::Symbol& function) const {
  if (!stands_for_machine_code(instance_.program().units()[function.unit].text)) return;
  const std::string_view name = function.function->name;
  throw Error{Error::Code::not_supported,
              "it calls " + quoted(name) +
                  (is_of_device_runtime(name) ? kOfDeviceRuntime : ", which has only machine code")};
}

/// A pointer may come from any kernel of the program, so all of its text counts.
void CodeBuilder::add_functions_with_addresses() {
  const Program& program = instance_.program();
  const auto add = [&](std::string_view name, std::size_t unit) {
    const Program::Symbol* symbol = program.find(name, unit);
    if (symbol != nullptr && symbol->function != nullptr && !symbol->function->is_kernel) routine_of(*symbol);
  };
  for (const Program::Symbol& variable : program.variables()) {
    for (const Relocation& relocation : variable.variable->relocations) add(relocation.symbol, variable.unit);
  }
  for (const Program::Symbol& function : program.functions()) {
    bool is_in_move = false;
    for (Tokens tokens{function.function->body}; !tokens.at_end();) {
      const Token token = tokens.take();
      if (is_in_move && token.kind == Token::Kind::word) add(token.text, function.unit);
      is_in_move =
          !token.is(';') && (is_in_move || token.text.starts_with("mov.") || token.text.starts_with("cvta."));
    }
  }
}

std::size_t CodeBuilder::place_shared(const Variable& variable) {
  const std::size_t offset = align_up(code_->static_shared_bytes, variable.alignment);
  if (offset + variable.size > kMaxSharedBytes) {
    throw Error{Error::Code::invalid_ptx, quoted(variable.name) + " does not fit in shared memory"};
  }
  code_->static_shared_bytes = offset + variable.size;
  return offset;
}

std::size_t CodeBuilder::place_shared_once(const Variable& variable) {
  if (const auto known = shared_offsets_.find(&variable); known != shared_offsets_.end())
    return known->second;
  return shared_offsets_.emplace(&variable, place_shared(variable)).first->second;
}

void CodeBuilder::align_dynamic_shared(std::size_t alignment) noexcept {
  dynamic_alignment_ = std::max(dynamic_alignment_, alignment);
}

void CodeBuilder::place_dynamic_shared() {
  code_->dynamic_shared_start = align_up(code_->static_shared_bytes, dynamic_alignment_);
  if (code_->dynamic_shared_start > kMaxSharedBytes) {
    throw Error{Error::Code::invalid_ptx,
                "dynamic shared memory cannot have the alignment that is asked for"};
  }
  for (Routine& routine : code_->routines) {
    for (Routine::Constant& constant : routine.constants) {
      if (constant.in_dynamic_shared) constant.bits += code_->dynamic_shared_start;
    }
  }
}

}  // namespace misfire::ptx

#include "transcript.h"

#include <cctype>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace misfire::sequences {
namespace {

constexpr std::string_view kMemberNames[] = {
#define MISFIRE_ENTRY(member, symbol, parameters, arguments) #member,
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY
};

std::uint8_t hash_of_question(std::string_view expression) {
  unsigned hash = 0;
  for (const char letter : expression) hash = ((hash * 31) + static_cast<unsigned char>(letter)) % 251;
  return static_cast<std::uint8_t>(hash);
}

bool is_number(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::integer || parameter.kind == Parameter::Kind::natural;
}

/// C++ takes no plain number for an enumeration.
std::string spell_argument(const Value& value, const Parameter& parameter) {
  const bool needs_cast = is_number(parameter) && parameter.type.starts_with("CU") &&
                          parameter.type != "CUdevice" && std::isdigit(value.text.front()) != 0;
  return needs_cast ? "static_cast<" + std::string{parameter.type} + ">(" + value.text + ")" : value.text;
}

/// "CUstream" gives "stream".
std::string variable_stem(std::string_view type) {
  return type.starts_with("CU") && std::islower(type[2]) != 0 ? std::string{type.substr(2)} : "value";
}

}  // namespace

Value Value::plus(unsigned offset) const {
  return offset == 0 ? *this : Value{bits + offset, text + " + " + std::to_string(offset)};
}

Value Value::as_pointer() const { return {bits, "reinterpret_cast<void*>(" + text + ")"}; }

Transcript::Transcript(Driver driver, std::function<void(Answer)> on_answer)
    : driver_{std::move(driver)}, on_answer_{std::move(on_answer)} {}

Reply Transcript::call(Entry entry, std::initializer_list<Value> arguments) {
  const std::span<const Parameter> parameters = info(entry).parameters;
  std::string expression = "cu." + std::string{kMemberNames[index_of(entry)]} + "(";
  if (parameters.size() != arguments.size())
    throw std::logic_error{"wrong arguments for " + expression + ")"};

  std::vector<Value> values{arguments};
  std::vector<std::size_t> outputs;
  std::vector<void*> pointers;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values[index].text.empty()) {
      values[index] = declare(parameters[index].type, "", 0);
      outputs.push_back(index);
    }
    // A narrower parameter is the first bytes of the word.
    pointers.push_back(&values[index].bits);
    expression += (index == 0 ? "" : ", ") + spell_argument(values[index], parameters[index]);
  }
  pointers.push_back(nullptr);

  Call packed{.entry = entry, .arguments = pointers.data()};
  Reply reply{driver_.invoke(packed), {}};
  add(expression + ")", entry, true, reply.code);
  if (!reply) {
    ++failure_count_;
    return reply;
  }
  for (const std::size_t index : outputs) {
    Value value = contents(values[index]);
    if (parameters[index].type == "int") value.bits = Value{static_cast<int>(value.bits)}.bits;
    if (is_number(parameters[index])) observe(value);
    reply.outputs.push_back(std::move(value));
  }
  return reply;
}

void Transcript::observe(const Value& value) {
  add(value.text, questions_.back().entry, false, static_cast<std::int64_t>(value.bits));
}

Value Transcript::contents(const Value& address) {
  return {address.as<const Storage*>()->front(), address.text.substr(1)};
}

Value Transcript::declare_bytes(std::string_view type, const std::string& initializer, const void* bytes,
                                std::size_t size) {
  Storage& storage = variables_.emplace_back();
  std::memcpy(storage.data(), bytes, size);
  const std::string name = variable_stem(type) + std::to_string(variables_.size());
  note(std::string{type} + " " + name + "{" + initializer + "};");
  return Value::of(&storage, "&" + name);
}

void Transcript::add(std::string expression, Entry entry, bool is_call, std::int64_t value) {
  answers_.push_back({hash_of_question(expression), value});
  questions_.push_back({std::exchange(preparation_, {}), std::move(expression), entry, is_call});
  if (on_answer_) on_answer_(answers_.back());
}

}  // namespace misfire::sequences

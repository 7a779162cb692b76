// The functions that the driver provides to kernels.
#include "instructions/families.h"
#include "loading/alignment.h"
#include "running/inspector.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace misfire::ptx {
namespace {

using BuiltinArguments = std::span<const std::uint64_t>;

/// One thread's view of generic addresses.
struct Caller {
  [[nodiscard]] std::uint64_t number(std::uint64_t address, std::size_t bytes) const {
    std::uint64_t value = 0;
    std::memcpy(&value, warp.memory(Space::generic, address, bytes, Access::read, lane), bytes);
    return value;
  }

  [[nodiscard]] std::string text(std::uint64_t address, std::size_t most = SIZE_MAX) const {
    std::string text;
    while (text.size() < most) {
      const auto next = static_cast<char>(number(address + text.size(), 1));
      if (next == '\0') break;
      text += next;
    }
    return text;
  }

  Warp& warp;
  unsigned lane;
};

/// Follows a kernel's format string. The host's printf sees only conversions that were put together here.
class Formatter {
 public:
  Formatter(Caller caller, std::string_view format, std::uint64_t arguments)
      : caller_{caller}, rest_{format}, next_argument_{arguments} {
    while (!rest_.empty()) {
      text_ += advance(rest_.find('%'));
      if (!rest_.empty()) convert();
    }
  }

  [[nodiscard]] const std::string& text() const noexcept { return text_; }
  [[nodiscard]] unsigned argument_count() const noexcept { return argument_count_; }

 private:
  /// For a width or a precision, which could otherwise ask for gigabytes.
  static constexpr int kWidest = 1 << 16;

  struct Conversion {
    std::string flags;
    int width = 0;
    int precision = -1;
  };

  std::string_view advance(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_all(std::string_view characters) {
    return advance(rest_.find_first_not_of(characters));
  }

  bool take(std::string_view prefix) { return rest_.starts_with(prefix) && !advance(prefix.size()).empty(); }

  int take_count() {
    if (take("*")) return std::clamp(static_cast<int>(argument(4)), -kWidest, kWidest);
    int count = 0;
    for (const char digit : take_all("0123456789")) count = std::min(count * 10 + (digit - '0'), kWidest);
    return count;
  }

  std::uint64_t argument(std::size_t bytes) {
    ++argument_count_;
    next_argument_ = align_up(next_argument_, bytes) + bytes;
    return caller_.number(next_argument_ - bytes, bytes);
  }

  template <class Value>
  void append(const Conversion& conversion, const std::string& type, Value value) {
    const std::string format = "%" + conversion.flags + "*.*" + type;
    const int length =
        std::snprintf(nullptr, 0, format.c_str(), conversion.width, conversion.precision, value);
    std::string piece(static_cast<std::size_t>(std::max(length, 0)), '\0');
    std::snprintf(piece.data(), piece.size() + 1, format.c_str(), conversion.width, conversion.precision,
                  value);
    text_ += piece;
  }

  void append_text(const Conversion& conversion, const std::string& text) {
    const std::size_t width = std::max(text.size(), static_cast<std::size_t>(std::abs(conversion.width)));
    const std::string padding(width - text.size(), ' ');
    const bool is_left = conversion.width < 0 || conversion.flags.find('-') != std::string::npos;
    text_ += is_left ? text + padding : padding + text;
  }

  void append_string(const Conversion& conversion, std::uint64_t address) {
    const std::size_t most =
        conversion.precision < 0 ? SIZE_MAX : static_cast<std::size_t>(conversion.precision);
    append_text(conversion, address != 0 ? caller_.text(address, most) : most < 6 ? "" : "(null)");
  }

  void append_pointer(Conversion conversion, unsigned long long address) {
    if (address == 0) return append_text(conversion, "(nil)");
    conversion.flags += '#';
    append(conversion, "llx", address);
  }

  void convert() {
    const std::string_view start = rest_;
    advance(1);
    Conversion conversion{std::string{take_all("#0+- ")}, take_count(), take(".") ? take_count() : -1};
    const bool is_long = take("ll") || take("l");
    const bool is_short = !is_long && take("h");
    const std::string type{advance(1)};
    const auto is_among = [&](std::string_view types) {
      return !type.empty() && types.find(type) != std::string_view::npos;
    };
    if (is_among("diouxX") && is_long) {
      append(conversion, "ll" + type, static_cast<long long>(argument(8)));
    } else if (is_among("diouxX")) {
      append(conversion, is_short ? "h" + type : type, static_cast<int>(argument(4)));
    } else if (is_among("eEfFgGaA")) {
      append(conversion, type, std::bit_cast<double>(argument(8)));
    } else if (type == "c") {
      append_text(conversion, std::string(1, static_cast<char>(argument(is_long ? 8 : 4))));
    } else if (type == "s") {
      append_string(conversion, argument(8));
    } else if (type == "p") {
      append_pointer(conversion, argument(8));
    } else {
      text_ += type == "%" ? "%" : start.substr(0, start.size() - rest_.size());
    }
  }

  Caller caller_;
  std::string_view rest_;
  std::uint64_t next_argument_;
  unsigned argument_count_ = 0;
  std::string text_;
};

/// Unlike the host's, it gives the number of arguments.
std::uint64_t builtin_vprintf(Warp& warp, unsigned lane, BuiltinArguments arguments) {
  if (arguments[0] == 0) return ~std::uint64_t{0};
  const Caller caller{warp, lane};
  const std::string format = caller.text(arguments[0]);
  const Formatter formatter{caller, format, arguments[1]};
  warp.device().print(Device::Output::standard, formatter.text());
  return formatter.argument_count();
}

std::uint64_t builtin_assertfail(Warp& warp, unsigned lane, BuiltinArguments arguments) {
  const Caller caller{warp, lane};
  const auto listed = [](const Extent& id) {
    return "[" + std::to_string(id[0]) + "," + std::to_string(id[1]) + "," + std::to_string(id[2]) + "]";
  };
  const std::string condition = caller.text(arguments[0]);
  const std::string place =
      caller.text(arguments[1]) + ":" + std::to_string(static_cast<std::uint32_t>(arguments[2]));
  const std::string function = arguments[3] != 0 ? caller.text(arguments[3]) + ": " : "";
  warp.device().print(Device::Output::error, place + ": " + function + "block: " + listed(warp.block_id()) +
                                                 ", thread: " + listed(warp.thread_id(lane)) +
                                                 " Assertion `" + condition + "` failed.\n");
  warp.fault(KernelFault::Code::assertion, lane, "failed the assertion `" + condition + "` of " + place);
}

std::uint64_t builtin_malloc(Warp& warp, unsigned /*lane*/, BuiltinArguments arguments) {
  if (Inspector* inspector = warp.grid().inspector) inspector->use_heap(warp);
  return warp.device().allocate(std::max<std::size_t>(arguments[0], 1));
}

std::uint64_t builtin_free(Warp& warp, unsigned lane, BuiltinArguments arguments) {
  if (Inspector* inspector = warp.grid().inspector) inspector->use_heap(warp);
  if (arguments[0] != 0 && !warp.device().release(arguments[0])) {
    warp.fault(KernelFault::Code::trap, lane,
               "freed memory that was already free or did not come from malloc");
  }
  return 0;
}

/// The handle of a graph's condition is the address of its value.
std::uint64_t builtin_set_conditional(Warp& warp, unsigned lane, BuiltinArguments arguments) {
  const auto value = static_cast<std::uint32_t>(arguments[1]);
  std::memcpy(warp.memory(Space::global, arguments[0], sizeof value, Access::write, lane), &value,
              sizeof value);
  return 0;
}

/// A module declares these functions itself, so it can get them wrong.
template <Builtin builtin, std::size_t count>
std::uint64_t with_arguments(Warp& warp, unsigned lane, BuiltinArguments arguments) {
  if (arguments.size() < count)
    warp.fault(KernelFault::Code::illegal_instruction, lane,
               "called a function of the driver with too few arguments");
  return builtin(warp, lane, arguments);
}

}  // namespace

Builtin find_builtin(std::string_view name) noexcept {
  if (name == "vprintf") return with_arguments<builtin_vprintf, 2>;
  if (name == "__assertfail") return with_arguments<builtin_assertfail, 4>;
  if (name == "malloc") return with_arguments<builtin_malloc, 1>;
  if (name == "free") return with_arguments<builtin_free, 1>;
  if (name == "cudaGraphSetConditional") return with_arguments<builtin_set_conditional, 2>;
  return nullptr;
}

}  // namespace misfire::ptx

// Runs a decoded kernel, in slices.
#pragma once

#include <misfire/ptx/program.h>
#include <misfire/ptx/texture.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace misfire::ptx {

struct Range {
  std::uint64_t address = 0;
  std::size_t bytes = 0;

  friend bool operator==(const Range&, const Range&) = default;
};

/// What a kernel can reach outside its block. Its members are called only during `Execution::run`, and
/// by one thread at a time.
class Device {
 public:
  /// Memory is asked for in pieces that never cross a multiple of this.
  static constexpr std::size_t kPageBytes = std::size_t{64} << 10;

  struct Piece {
    Range range;
    std::byte* data = nullptr;  ///< of the range's first byte; it must stay valid until the launch ends
    bool is_writable = true;
    /// The parts that nothing has written yet.
    std::vector<Range> unwritten;
    /// Whether other threads may use the bytes while the kernel runs.
    bool is_host_visible = false;
  };

  /// As much of the allocation that holds the address as lies in the same page; nothing if there is none.
  [[nodiscard]] virtual std::optional<Piece> map(std::uint64_t address) = 0;

  /// Whether an access that leaves its allocation at this address is only noted, and does not end the launch.
  [[nodiscard]] virtual bool tolerates_overrun(std::uint64_t /*address*/) { return false; }
  /// Null if there is no such texture or surface object.
  [[nodiscard]] virtual const Texture* texture(std::uint64_t handle) = 0;

  /// For printf, and for the text of a failed assert.
  enum class Output { standard, error };
  virtual void print(Output output, std::string_view text) = 0;

  /// For malloc and free. `allocate` gives 0 when the heap is full, and `release` false for an unknown
  /// address.
  [[nodiscard]] virtual std::uint64_t allocate(std::size_t bytes) = 0;
  [[nodiscard]] virtual bool release(std::uint64_t address) = 0;

 protected:
  ~Device() = default;
};

using Extent = std::array<unsigned, 3>;

struct Launch {
  Extent grid{1, 1, 1};
  Extent block{1, 1, 1};  ///< at most 1024 threads
  std::size_t dynamic_shared_bytes = 0;
  std::span<const std::byte> parameters;
  /// A time-out comes after this many warp instructions in which no warp has ended.
  std::uint64_t budget = 0;
  std::uint64_t start_time = 0;  ///< in nanoseconds, on a clock that only work moves
  std::uint64_t grid_id = 0;
  /// What a thread has for recursion. Calls that do not recurse always fit.
  std::size_t stack_bytes = std::size_t{512} << 10;
  /// The blocks in a cluster, which divide the grid. Without any, each block is on its own.
  std::optional<Extent> cluster;
  /// Whether all of its blocks can wait for each other, as `grid.sync()` has them do.
  bool is_cooperative = false;
  /// How many accesses to shared and global memory, from its first, are checked for races and for unwritten
  /// shared memory. They are slow, and run on one thread.
  std::uint64_t inspected_accesses = 0;
};

/// Something that hardware lets pass, with results that cannot be relied on.
struct Mistake {
  enum class Kind { race, divergent_barrier, unwritten_shared };

  Kind kind;
  /// It names the threads and their lines, as that of a fault does.
  std::string message;
};

struct KernelFault {
  /// Each has the value of the CUresult that a driver gives for it.
  enum class Code {
    illegal_address = 700,
    time_out = 702,
    assertion = 710,
    illegal_instruction = 715,
    misaligned_address = 716,
    invalid_address_space = 717,
    invalid_pc = 718,
    trap = 719
  };

  Code code;
  /// Such as "thread (3, 0, 0) of block (1, 0, 0) wrote 4 bytes at 0x10, at PTX line 31".
  std::string message;
  /// For an illegal address in global memory: the access, so that the caller can say which allocation it
  /// missed.
  std::optional<Range> access;
  /// Whether an access left a surface, or shared, local or parameter memory.
  bool overran_own_memory = false;
};

struct Outcome {
  std::optional<KernelFault> fault;
  /// The first access out of bounds that the launch went on from, as it would on hardware.
  std::optional<KernelFault> overrun;
  /// Exactly the bytes of global memory that were touched, in ascending order, as far as each list has room.
  std::vector<Range> reads;
  std::vector<Range> writes;
  /// The pages with writes for which `writes` had no room.
  std::vector<Range> partly_written;
  /// Those of them that an atomic, or a volatile, acquiring or releasing access touched. Where it has no
  /// room it holds whole pages.
  std::vector<Range> synchronised;
  /// Those of these that were read as a flag or a lock is.
  std::vector<Range> flags_read;
  /// The first load of unwritten bytes whose value was used for more than storing it somewhere.
  std::optional<Range> computed_from_unwritten;
  /// The thread that made it and its line, as in the message of a fault.
  std::string unwritten_reader;
  /// The first of each kind.
  std::vector<Mistake> mistakes;
  std::uint64_t inspected_accesses = 0;
  std::uint64_t nanoseconds = 0;
};

/// Why a slice of a launch has ended.
enum class Pause {
  ended,
  slice_spent,
  /// Every thread that can run reads global memory in a loop, and none has ended for a while.
  polling,
  /// As `polling`, and nothing has been stored either, so it most likely waits for a change from outside.
  idle
};

/// One launch. The same launch on the same memory always runs the same way. The code and the device must
/// outlive it. Its members throw only std::bad_alloc, and what the device does.
class Execution {
 public:
  Execution(const Code& code, const Launch& launch, Device& device);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  /// Goes on for about a millisecond's work. Any thread may run the next slice. With more `threads` than one,
  /// a slice may be much longer and its length may vary, but the launch's outcome is the same.
  [[nodiscard]] Pause run(unsigned threads = 1);
  /// Starts the count towards the time-out again.
  void renew_budget() noexcept;
  /// Whether it has written host-visible memory; and whether with a volatile or a releasing store.
  [[nodiscard]] bool has_written_to_host() const noexcept;
  [[nodiscard]] bool has_signalled_host() const noexcept;
  /// Once it has ended. Each list of ranges has room for about `most_ranges`.
  [[nodiscard]] Outcome outcome(std::size_t most_ranges = SIZE_MAX) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// What the launch would write if it ran now, as far as some instructions show. Pages with flags are left
/// out.
struct Forecast {
  std::vector<Range> writes;  ///< in ascending order
  std::uint64_t instructions = 0;
};

/// Runs the launch's first blocks on a copy of memory. It only reads what the device maps.
[[nodiscard]] Forecast forecast(const Code& code, const Launch& launch, Device& device,
                                std::uint64_t most_instructions);

/// Runs all the slices of a launch.
[[nodiscard]] Outcome execute(const Code& code, const Launch& launch, Device& device, unsigned threads = 1);

}  // namespace misfire::ptx

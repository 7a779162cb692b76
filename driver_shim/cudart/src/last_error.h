// A thread's last error, and whether the program has already dealt with it.
#pragma once

#include <misfire/detail/entry_facts.h>
#include <misfire/hooks.h>

namespace misfire::cudart {

class LastError {
 public:
  /// The call has ended with that result. `hooks` hear of a stale error, unless they are null.
  void note(const Call& call, CUresult result, Hooks* hooks) noexcept;
  /// The program has asked for the name or the text of a code.
  void note_description(CUresult described) noexcept { is_handled_ |= described == code; }

  CUresult code = CUDA_SUCCESS;

 private:
  /// The call that left the code. It has no arguments.
  Call failed_{};
  /// Where it was to put the object that it makes, or null.
  const void* output_ = nullptr;
  /// A program may leave its calls unchecked and look here later, so only some signs show that it has not.
  bool is_handled_ = false;
  bool follows_launch_ = false;
};

}  // namespace misfire::cudart

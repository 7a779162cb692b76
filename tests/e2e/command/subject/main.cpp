#include "subject.h"

subject::Programs& subject::programs() {
  static Programs all;
  return all;
}

int main(int count, char** words) {
  if (count < 2) return 2;
  try {
    subject::programs().at(words[1])({words + 2, words + count});
  } catch (const subject::Stop& stop) {
    std::fprintf(stderr, "CUDA error %d\n", stop.code);
    return 1;
  }
}

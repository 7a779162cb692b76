/* A loop with a reduction, for GCC's OpenACC or OpenMP. Both would quietly fall back to the host, so it checks. */
#include <stdio.h>

#ifdef _OPENACC
#include <openacc.h>
#else
#include <omp.h>
#endif

enum { kCount = 10000 };

int main(void) {
  static int squares[kCount];
  long sum = 0;
  int on_host = 0;
#ifdef _OPENACC
#pragma acc parallel loop gang worker vector copyout(squares) reduction(+ : sum, on_host)
  for (int i = 0; i < kCount; ++i) {
    on_host += acc_on_device(acc_device_host);
#else
#pragma omp target teams distribute parallel for num_teams(4) map(from : squares) reduction(+ : sum, on_host)
  for (int i = 0; i < kCount; ++i) {
    on_host += omp_is_initial_device();
#endif
    sum += squares[i] = i * i;
  }
  puts(on_host == 0 && sum == 333283335000 && squares[kCount - 1] == 99980001 ? "right" : "wrong");
}

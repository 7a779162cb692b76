/* Lets any memory pool tell Misfire's hazard checker which of its blocks are in use. For C and C++.
 *
 * This file needs nothing else of Misfire, and may be copied into a project. On a real driver it does
 * nothing. Before glibc 2.34, link with -ldl. Safe to use from any thread. */
#ifndef MISFIRE_POOL_ANNOTATIONS_H
#define MISFIRE_POOL_ANNOTATIONS_H

/* NOLINTBEGIN(modernize-*,bugprone-bitwise-pointer-cast): this is C, which has no cast from data to code */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

enum misfire_pool_event { MISFIRE_BLOCK_TAKEN, MISFIRE_BLOCK_RETURNED, MISFIRE_BLOCK_RETURNED_IN_ORDER };

typedef void (*misfire_pool_listener)(int event, unsigned long long address, size_t bytes, void* stream);

static inline void misfire_ignore_pool_event(int event, unsigned long long address, size_t bytes,
                                             void* stream) {
  (void)event, (void)address, (void)bytes, (void)stream;
}

/* A pool that has a block has loaded the driver, so the first answer holds for good. */
static inline misfire_pool_listener misfire_find_pool_listener(void) {
  static misfire_pool_listener known;
  misfire_pool_listener listener = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!listener) {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void* symbol = driver ? dlsym(driver, "cuMisfirePoolEvent") : NULL;
    listener = misfire_ignore_pool_event;
    if (symbol) memcpy(&listener, &symbol, sizeof listener);
    __atomic_store_n(&known, listener, __ATOMIC_RELAXED);
  }
  return listener;
}

/* These are macros, so that a finding names the line that uses them. `address` is a CUdeviceptr or a pointer
 * to pinned memory, and the block may be a part of an allocation. */

/* The pool hands the block out. */
#define misfire_block_taken(address, bytes) \
  misfire_find_pool_listener()(MISFIRE_BLOCK_TAKEN, (unsigned long long)(address), bytes, NULL)

/* The block is open to reuse by anyone: the pool has waited for all work that uses it. */
#define misfire_block_returned(address, bytes) \
  misfire_find_pool_listener()(MISFIRE_BLOCK_RETURNED, (unsigned long long)(address), bytes, NULL)

/* The block is open to reuse after the work that this CUstream has so far. */
#define misfire_block_returned_in_order(address, bytes, stream) \
  misfire_find_pool_listener()(MISFIRE_BLOCK_RETURNED_IN_ORDER, (unsigned long long)(address), bytes, stream)

/* NOLINTEND(modernize-*,bugprone-bitwise-pointer-cast) */
#endif

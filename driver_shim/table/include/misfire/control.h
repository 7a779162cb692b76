/* Controls Misfire's drop-in libcuda.so.1 from inside a process, for test frameworks in any language.
 *
 * This file needs nothing else of Misfire. Look `cuMisfireControl` up with dlsym; a real driver does not have
 * it. The functions may be called from any thread, but not from two at once. A text that one gives is valid
 * until the next is called. */
#ifndef MISFIRE_CONTROL_H
#define MISFIRE_CONTROL_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */
#define MISFIRE_CONTROL_VERSION 1

/* A later version only adds members at the end. */
struct misfire_control {
  /* Sends the process's calls to a new fake, with the settings and the rules of this plan. Handles from
   * before mean nothing to it. Gives NULL, or why the plan is wrong. */
  const char* (*start)(const char* plan);
  /* Ends the latest fake that `start` made. Calls go where they went before. */
  void (*stop)(void);
  /* Arms more rules on that fake, one a line. They count calls from now. Gives NULL, or what is wrong. */
  const char* (*arm)(const char* rules);
  /* Runs the queued work, and gives all that has happened since the last `clear`, as JSON. docs/formats.md
   * describes it. */
  const char* (*report)(void);
  /* Forgets the rules and the report, and undoes a device fault. Handles and memory stay as they are. */
  void (*clear)(void);

  /* In a run of `misfire sweep --marked`, begins the span whose calls are failed, and ends it. The end gives
   * the code of the last fault, or 0. */
  void (*begin_span)(void);
  int (*end_span)(void);

  /* Sends the process's calls to a C++ table of the caller's, and takes that back. misfire::redirect calls
   * these. `route` gives 0 unless `release` is the drop-in's own MISFIRE_VERSION. */
  int (*route)(const void* route, int release);
  void (*unroute)(const void* route);
};

/* Gives NULL if the drop-in is older than the version that is asked for. */
#ifdef __cplusplus
extern "C"
#endif
    const struct misfire_control*
    cuMisfireControl(int version);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#endif

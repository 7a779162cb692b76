/* A C library on the Driver API that knows nothing of Misfire's kit. Each function gives 0 if it succeeds. */
#ifndef TILES_H
#define TILES_H

/* NOLINTBEGIN(modernize-*): this is C */
#ifdef __cplusplus
extern "C" {
#endif

/* Each sends 1, 2, 3 and 4 to the device and back, and adds them up. The first one called starts the driver
 * for good. */
int tiles_sum(int* sum);
int tiles_sum_crashing(int* sum);
int tiles_sum_leaking(int* sum);
int tiles_sum_swallowing(int* sum);
int tiles_sum_hanging(int* sum);

/* These start the driver on each call. The first finds it by dlopen, and the second uses a block that its
 * pool has taken back. */
int tiles_count_devices(int* count);
int tiles_use_returned_block(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
#endif

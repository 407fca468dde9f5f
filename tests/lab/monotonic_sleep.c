/* SPDX-License-Identifier: GPL-3.0-or-later
 *
 * libfaketime 0.9.10 shifts a sleep's monotonic deadline even when told to leave that clock alone, and
 * time.sleep in Python 3.11 then fails with EINVAL. Loaded ahead of it, this hands such sleeps to the kernel.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *until, struct timespec *left)
{
    if (clock == CLOCK_MONOTONIC)
        return syscall(SYS_clock_nanosleep, clock, flags, until, left) ? errno : 0;
    __typeof__(clock_nanosleep) *faked = dlsym(RTLD_NEXT, "clock_nanosleep");
    return faked(clock, flags, until, left);
}

/* Preloaded into a harness, so that its clock counts only its own time: not that for which its
 * main thread waits for a CPU. That clock falls behind the kernel's, which would cut short a wait
 * for a deadline. So it tells the true time, unless the benchmark is known only to compute.
 *
 * BENCHPROOF_CLOCK is "COMPUTES PARENT FILE". Only a child of that parent obeys it, also after it
 * has started itself anew. At the end, the file gets the nanoseconds from the first reading to the
 * last: its own, its main thread's CPU, and all threads' CPU.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* No other process has had the CPU between two readings that are closer than this. */
#define BRIEF_NS 20000

static int (*real)(clockid_t, struct timespec *);
static int schedule = -1;
static char *report;
static pthread_t owner;
static long long active, computes, seen, readings, queued;
static long long first[3], last[3];

static long long now(clockid_t clock) {
    struct timespec time;
    real(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long queue_ns(void) {
    char text[80] = {0};
    char *second = pread(schedule, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return second ? atoll(second) : queued;
}

static void stop(void) { active = 0; }

__attribute__((constructor)) static void start(void) {
    if (real) return;
    real = dlsym(RTLD_NEXT, "clock_gettime");
    char *order = getenv("BENCHPROOF_CLOCK"), *rest;
    if (!order) return;
    computes = strtoll(order, &rest, 10);
    if (strtoll(rest, &rest, 10) != getppid()) return;
    active = (schedule = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)) >= 0;
    owner = pthread_self();
    report = strdup(rest + 1);
    pthread_atfork(NULL, NULL, stop);
}

__attribute__((destructor)) static void finish(void) {
    FILE *file = active && readings ? fopen(report, "w") : NULL;
    if (!file) return;
    for (int i = 0; i < 3; i++) fprintf(file, " %lld", last[i] - first[i]);
    fclose(file);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    start();
    int steady = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW;
    if (!active || !(steady || clock == CLOCK_REALTIME)) return real(clock, time);
    long long at = now(CLOCK_MONOTONIC);
    if (pthread_equal(pthread_self(), owner)) {
        while (at - seen > BRIEF_NS) { /* again if we were set aside just now */
            last[1] = now(CLOCK_THREAD_CPUTIME_ID);
            last[2] = now(CLOCK_PROCESS_CPUTIME_ID);
            seen = now(CLOCK_MONOTONIC);
            __atomic_store_n(&queued, queue_ns(), __ATOMIC_RELAXED);
            at = now(CLOCK_MONOTONIC);
            if (at - seen < 5 * BRIEF_NS) break;
        }
        seen = at;
        if (at - queued > last[0]) last[0] = at - queued;
        if (!readings++) memcpy(first, last, sizeof first);
        at = last[0];
    } else {
        at -= __atomic_load_n(&queued, __ATOMIC_RELAXED);
    }
    if (!computes) return real(clock, time);
    static long long to_calendar;
    if (!steady && !to_calendar) to_calendar = now(CLOCK_REALTIME) - now(CLOCK_MONOTONIC);
    at += steady ? 0 : to_calendar;
    *time = (struct timespec){at / 1000000000, at % 1000000000};
    return 0;
}

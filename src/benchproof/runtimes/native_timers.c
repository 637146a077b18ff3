// What the timers in edited C, C++ and Rust functions call. A process reports them as it ends.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <link.h>
#include <sys/mman.h>
#endif

#define ADD(total, more) __atomic_fetch_add(&(total), more, __ATOMIC_RELAXED)
enum { GAP_NS = 200000, READING = 4 };  // reading the clock costs as much as so many further entries

static struct { long spent, own, calls; } totals[COUNT + 1];
static long edited, entries;
static __thread __attribute__((tls_model("initial-exec"))) struct {
    long depth, inner, last, due, lost, queued;
    struct { long depth, before, began; } timers[COUNT + 1];
} here;

static long tick(void) {
    struct timespec at;
    clock_gettime(CLOCK_MONOTONIC, &at);
    return at.tv_sec * 1000000000L + at.tv_nsec;
}

// The clock follows agent/process_clock.py: it stands still while this thread waits for a CPU.
static long now(void) {
    long wall = tick(), gap = wall - here.last, queued = here.queued;
    if (wall > here.due) {
        char text[80] = "";
        int file = open("/proc/thread-self/schedstat", O_RDONLY);
        if (file >= 0 && read(file, text, sizeof text - 1) > 0) sscanf(text, "%*s %ld", &here.queued);
        if (file >= 0) close(file);
        long waited = here.queued - queued, cost = tick() - wall;
        cost = cost < GAP_NS ? cost : GAP_NS;
        here.lost += (gap > GAP_NS ? (waited < gap ? waited : gap) : 0) + cost;
        wall += cost;
        here.due = wall + GAP_NS;
    }
    here.last = wall;
    return wall - here.lost;
}

void benchproof_mark(int number) { ADD(totals[number].calls, 1); }

int benchproof_enter(int number) {
    benchproof_mark(number);
    int outermost = !here.timers[number].depth++;
    ADD(entries, 1 + READING * outermost);
    if (outermost) {
        here.depth++, here.timers[number].before = here.inner, here.inner = 0;
        here.timers[number].began = now();
    }
    return number;
}

void benchproof_leave(int number) {
    if (--here.timers[number].depth) return;
    long spent = now() - here.timers[number].began;
    ADD(totals[number].spent, spent), ADD(totals[number].own, spent - here.inner);
    here.inner = here.timers[number].before + spent;
    if (!--here.depth) ADD(edited, spent);
}

// For a process that runs many tests. Moves out the totals of a timer, or beyond the last those of all.
void benchproof_take(int number, long figures[3]) {
    long *own[] = {&totals[number].spent, &totals[number].own, &totals[number].calls}, *all[] = {&edited, &entries, own[2]};
    for (int at = 0; at < 3; at++) figures[at] = __atomic_exchange_n((number < COUNT ? own : all)[at], 0, __ATOMIC_RELAXED);
}

const int benchproof_count = COUNT;

#ifdef __linux__
// A test's process is new, so a function would otherwise pay for the pages of whatever it calls.
static int load_pages(struct dl_phdr_info *file, size_t size, void *unused) {
    enum { POPULATE_READ = 22 };
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++) {
        size_t start = file->dlpi_addr + part->p_vaddr, before = start % getpagesize();
        if (part->p_type == PT_LOAD) madvise((void *)(start - before), part->p_filesz + before, POPULATE_READ);
    }
    return 0;
}

__attribute__((constructor)) static void begin(void) { dl_iterate_phdr(load_pages, NULL); }
#endif

__attribute__((destructor)) static void report(void) {
    const char *path = getenv("BENCHPROOF_TIMERS"), *comma = "";
    FILE *file = path ? fopen(path, "a") : NULL;
    if (!file) return;
    long in_edited = edited, entered = entries, cost = 1L << 60;
    for (int attempt = 0; attempt < 5; attempt++) {
        long began = tick();
        for (int call = 0; call < 20; call++) benchproof_leave(benchproof_enter(COUNT));
        long spent = tick() - began;
        cost = spent < cost ? spent : cost;
    }
    setvbuf(file, malloc(100 * COUNT + 200), _IOFBF, 100 * COUNT + 200);  // so that it is one write
    fprintf(file, "{\"time\":0,\"edited\":%ld,\"timers_ns\":%ld,\"functions\":{", in_edited,
            entered * cost / (20 * (1 + READING)));
    for (int at = 0; at < COUNT; at++) {
        if (!totals[at].calls) continue;
        fprintf(file, "%s\"%d\":[%ld,%ld,%ld]", comma, at, totals[at].spent, totals[at].own, totals[at].calls);
        comma = ",";
    }
    fputs("}}\n", file);
    fclose(file);
}

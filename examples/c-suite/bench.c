/* A small producer of bench.suite/v1, as docs/reference/protocol.md describes it. Run alone, it prints the rows. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SUITE "strings"
#define MOST_SAMPLES 10000
#define SAMPLE_NS 100000

static uint64_t allocations, frees, allocated_bytes;

static void *counted_malloc(size_t size) {
    allocations++, allocated_bytes += size;
    return malloc(size);
}

static void counted_free(void *memory) {
    frees++;
    free(memory);
}

/* The code under test. */

static char text[4096];
static volatile uint64_t sink;

static void checksum(void) {
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof text; i++) hash = hash * 31 + (unsigned char)text[i];
    sink = hash;
}

static void reverse(void) {
    volatile char *copy = counted_malloc(sizeof text);
    for (size_t i = 0; i < sizeof text; i++) copy[i] = text[sizeof text - 1 - i];
    counted_free((void *)copy);
}

static const struct { const char *name; void (*call)(void); } benchmarks[] = {
    {"checksum", checksum},
    {"reverse", reverse},
};

/* The harness. */

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t sample(void (*call)(void), uint64_t evals) {
    uint64_t started = now_ns();
    for (uint64_t i = 0; i < evals; i++) call();
    return now_ns() - started;
}

static int ascending(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void print_list(FILE *out, const char *field, const uint64_t *values, size_t count) {
    fprintf(out, "\"%s\":[", field);
    for (size_t i = 0; i < count; i++) fprintf(out, "%s%" PRIu64, i ? "," : "", values[i]);
    fputs("],", out);
}

static void print_count(FILE *out, const char *field, uint64_t count, uint64_t evals) {
    fprintf(out, ",\"%s\":%" PRIu64 ",\"%s_per_eval\":%" PRIu64, field, count, field,
            (count + evals - 1) / evals);
}

static void measure(FILE *out, const char *name, void (*call)(void), uint64_t least_ns) {
    static uint64_t totals[MOST_SAMPLES], samples[MOST_SAMPLES];
    uint64_t evals = 1, spent = 0, total = 0;
    size_t count = 0;
    while (evals <= 500000 && sample(call, evals) < SAMPLE_NS) evals *= 2;
    do {
        spent += totals[count] = sample(call, evals);
        total += samples[count] = totals[count] / evals;
    } while (++count < MOST_SAMPLES && spent < least_ns);

    fprintf(out,
            "{\"event\":\"bench_end\",\"schema\":\"tiny.profiling.metric/v1\",\"family\":\"timing\","
            "\"metric\":\"duration_ns\",\"unit\":\"ns\",\"aggregation\":\"sample_distribution\","
            "\"suite\":\"" SUITE "\",\"path\":\"" SUITE "\",\"id\":\"%s\",\"name\":\"%s\","
            "\"samples\":%zu,\"evals\":%" PRIu64 ",",
            name, name, count, evals);
    print_list(out, "sample_ns", samples, count);
    print_list(out, "sample_total_ns", totals, count);

    qsort(samples, count, sizeof *samples, ascending);
    const char *figures[] = {"min", "median", "p75", "p95", "p99", "max"};
    const size_t percents[] = {0, 50, 75, 95, 99, 100};
    for (size_t i = 0; i < 6; i++) {
        fprintf(out, "\"%s_ns\":%" PRIu64 ",", figures[i], samples[((count - 1) * percents[i] + 99) / 100]);
    }
    fprintf(out, "\"total_ns\":%" PRIu64 ",\"mean_ns\":%f,", total, (double)total / (double)count);
    fputs("\"sample_sequence\":{\"order\":\"measured_acquisition_order\",\"index_origin\":0,"
          "\"pairing\":\"same_index\",\"paired_fields\":[\"sample_ns\",\"sample_total_ns\"],"
          "\"timestamps\":\"not_recorded\"},"
          "\"agent_evidence\":{\"schema\":\"tiny.profile-evidence/v1\",\"primary_user\":\"agent\","
          "\"runner\":\"lib.bench\",\"decision_state\":\"distribution_measurement\","
          "\"bias_repetition\":{\"process\":\"in_process_samples\"}},"
          "\"allocation_attribution\":\"sample_call\"",
          out);

    allocations = frees = allocated_bytes = 0;
    sample(call, evals);
    print_count(out, "alloc_count", allocations, evals);
    print_count(out, "free_count", frees, evals);
    print_count(out, "alloc_bytes", allocated_bytes, evals);
    fputs("}\n", out);
}

int main(void) {
    const char *path = getenv("BENCH_JSONL"), *least = getenv("BENCH_MIN_TIME_NS");
    const char *filter = getenv("BENCH_FILTER") ? getenv("BENCH_FILTER") : "";
    FILE *out = path ? fopen(path, "a") : stdout;
    if (!out) return perror(path), 1;
    for (size_t i = 0; i < sizeof text; i++) text[i] = (char)('a' + i % 26);

    size_t definitions = sizeof benchmarks / sizeof *benchmarks, chosen = 0;
    for (size_t i = 0; i < definitions; i++) chosen += strstr(benchmarks[i].name, filter) != NULL;
    fprintf(out,
            "{\"event\":\"run_start\",\"protocol\":\"bench.suite/v1\",\"suite\":\"" SUITE "\","
            "\"definitions\":%zu,\"benchmarks\":%zu}\n",
            definitions, chosen);
    for (size_t i = 0; i < definitions; i++) {
        if (!strstr(benchmarks[i].name, filter)) continue;
        measure(out, benchmarks[i].name, benchmarks[i].call, least ? strtoull(least, NULL, 10) : 5000000);
    }
    fprintf(out, "{\"event\":\"run_end\",\"benches\":%zu,\"errors\":0}\n", chosen);
    return fclose(out) != 0;
}

/* Programs that lockstep could misjudge: shapes threads N | cache MIB | memory MIB */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void *spin(void *steps) {
    volatile uint64_t state = 1;
    for (long i = 0; i < (long)steps; i++) state = state * 6364136223846793005u + 1;
    return NULL;
}

static void share_work(long count) {
    pthread_t threads[16];
    for (long i = 1; i < count; i++) pthread_create(&threads[i], NULL, spin, (void *)(30000000 / count));
    spin((void *)(30000000 / count));
    for (long i = 1; i < count; i++) pthread_join(threads[i], NULL);
}

/* The same number of dependent reads and the same allocation, over a larger or smaller part of it. */
static int chase(long kib) {
    size_t all = (size_t)64 << 20, lines = (size_t)kib * 1024 / 64;
    unsigned char *memory = malloc(all);
    memset(memory, 1, all);
    uint64_t state = 1;
    for (long i = 0; i < 3000000; i++) {
        state = state * 6364136223846793005u + memory[(state >> 33) % lines * 64];
    }
    return state == 0;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long amount = atol(argv[2]);
    if (!strcmp(argv[1], "threads")) share_work(amount);
    if (!strcmp(argv[1], "cache")) return chase(amount * 1024);
    if (!strcmp(argv[1], "memory")) {
        volatile char *memory = malloc((amount << 20) + 1);
        for (long i = 0; i < amount << 20; i += 4096) memory[i] = 1;
        spin((void *)10000000);
    }
    return 0;
}

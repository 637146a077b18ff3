/* Fill and probe a small hash table, then work on until the process has used SLOWDOWN percent more
 * CPU. Arguments: SIZE SLOWDOWN, or else the file `settings` holds them. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static uint32_t table[1 << 14];

int main(int argc, char **argv) {
    long size, slowdown;
    if (argc == 3) {
        size = atol(argv[1]), slowdown = atol(argv[2]);
    } else {
        FILE *file = fopen("settings", "r");
        if (!file || fscanf(file, "%ld %ld", &size, &slowdown) != 2) return 1;
    }
    uint64_t state = 88172645463325252u, hits = 0;
    for (long i = 0; i < size; i++) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        uint32_t *slot = &table[state % (1 << 14)];
        if (*slot & 1) hits += *slot;
        *slot += (uint32_t)(state >> 40);
    }
    clock_t until = clock() * (100 + slowdown) / 100;
    while (clock() < until) continue;
    return hits == 1;
}

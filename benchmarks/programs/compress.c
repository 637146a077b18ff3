/* Compress a file a few times with LZ4's slow, thorough mode. */
#include <stdio.h>

#include "lz4hc.h"

static char text[1 << 20], packed[2 << 20];

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) return 1;
    int size = (int)fread(text, 1, sizeof text, file), packed_size = 0;
    for (int i = 0; i < 10; i++) packed_size = LZ4_compress_HC(text, packed, size, sizeof packed, 9);
    printf("%d to %d bytes\n", size, packed_size);
    return packed_size <= 0;
}

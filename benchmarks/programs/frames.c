/* Packs a file into small LZ4 frames, and unpacks each again. */
#include <stdio.h>
#include <string.h>

#include "lz4frame.h"

enum { MESSAGE = 4096, PASSES = 20 };
static char text[1 << 20], packed[4 * MESSAGE + 70000], unpacked[MESSAGE];

int main(int count, char **arguments) {
    FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    LZ4F_preferences_t options = {.compressionLevel = 3, .autoFlush = 1};
    LZ4F_cctx *packer;
    LZ4F_dctx *unpacker;
    LZ4F_createCompressionContext(&packer, LZ4F_VERSION);
    LZ4F_createDecompressionContext(&unpacker, LZ4F_VERSION);
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t at = 0; at + MESSAGE <= size; at += MESSAGE) {
            size_t used = LZ4F_compressBegin(packer, packed, sizeof packed, &options), room = MESSAGE;
            used += LZ4F_compressUpdate(packer, packed + used, sizeof packed - used, text + at, MESSAGE, NULL);
            used += LZ4F_compressEnd(packer, packed + used, sizeof packed - used, NULL);
            LZ4F_decompress(unpacker, unpacked, &room, packed, &used, NULL);
            if (memcmp(unpacked, text + at, MESSAGE)) return 1;
        }
    }
    return !size;
}

// A partitioner that never returns. The first letter of the key picks how.
#include "weir.h"

enum { WORDS = 12 << 20 }; // 48 MiB, more than a processor's caches hold
static volatile uint32_t words[WORDS];

static uint32_t descend(uint32_t depth);
static uint32_t (*volatile again)(uint32_t) = descend;
static uint32_t descend(uint32_t depth) { return again(depth + 1) + 1; }

static int32_t place(weir_key key) {
    switch (key.bytes.length > 0 ? key.bytes.data[0] : 0) {
    case 't':
        for (;;) {
            words[0]++;
        }
    case 'r':
        return (int32_t)descend(0);
    case 'c':
        // Each address depends on the last load, so misses cannot overlap. The store makes the pages real.
        for (uint32_t state = 1;;) {
            volatile uint32_t *word = &words[(state >> 4) % WORDS];
            *word = state = state * 1664525 + 1013904223 + *word;
        }
    case 'p':
        for (uint32_t word = 0;; word = (word + 1024) % WORDS) {
            words[word]++;
        }
    case 'h':
        for (;;) {
            __builtin_memset((void *)words, (int)words[0] + 1, sizeof words);
        }
    case 'b':
        for (;;) {
            __builtin_memset((void *)words, (int)words[0] + 1, 1 << 20);
            __builtin_memcpy((void *)&words[WORDS / 2], (void *)words, 1 << 20);
        }
    }
    return 0;
}

WEIR_REGISTER(.place = place);

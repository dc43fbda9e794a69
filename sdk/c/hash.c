#include "weir.h"

uint64_t weir_hash(weir_bytes bytes) {
    uint64_t hash = UINT64_C(14695981039346656037);
    const uint64_t prime = UINT64_C(1099511628211);
    const uint8_t *data = bytes.data;
    size_t left = bytes.length;
    // Eight bytes a turn, because each turn pays fuel and each load has its bounds checked.
    for (; left >= 8; data += 8, left -= 8) {
        uint64_t word;
        __builtin_memcpy(&word, data, sizeof word);
#pragma GCC unroll 8
        for (int shift = 0; shift < 64; shift += 8) {
            hash = (hash ^ (word >> shift & 0xff)) * prime;
        }
    }
#pragma GCC unroll 1 // seven turns at most
    for (size_t i = 0; i < left; i++) {
        hash = (hash ^ data[i]) * prime;
    }
    return hash;
}

// to_double is exact below 2^52. As the broker compiles a cast, it would wait for the loop's previous turn.
static double to_double(uint64_t number) {
    union { uint64_t bits; double value; } sum = {.value = 0x1p52};
    sum.bits |= number;
    return sum.value - 0x1p52;
}

#ifdef __wasm__
#define whole_part __builtin_trunc
#else
#define whole_part(number) ((double)(int64_t)(number)) // trunc would need libm
#endif

// weir_jump counts in doubles, which hold every bucket exactly, to spare each turn two conversions.
int32_t weir_jump(uint64_t hash, int32_t buckets) {
    double bucket = -1;
    for (double next = 0; next < buckets;) {
        bucket = whole_part(next);
        hash = hash * UINT64_C(2862933555777941757) + 1;
        next = (bucket + 1) * (2147483648.0 / to_double((hash >> 33) + 1));
    }
    return (int32_t)bucket;
}

uint32_t weir_murmur2(weir_bytes bytes) {
    const uint32_t seed = 0x9747b28c, multiplier = 0x5bd1e995;
    const uint8_t *data = bytes.data;
    size_t left = bytes.length;
    uint32_t hash = seed ^ (uint32_t)left;
    for (; left >= 4; data += 4, left -= 4) {
        uint32_t word = (uint32_t)(data[0] | data[1] << 8 | data[2] << 16) | (uint32_t)data[3] << 24;
        word *= multiplier;
        hash = (hash * multiplier) ^ ((word ^ word >> 24) * multiplier);
    }
    if (left > 0) {
        for (size_t i = 0; i < left; i++) {
            hash ^= (uint32_t)data[i] << (8 * i);
        }
        hash *= multiplier;
    }
    hash = (hash ^ hash >> 13) * multiplier;
    return hash ^ hash >> 15;
}

int32_t weir_java_partition(weir_bytes key, int32_t partitions) {
    return (int32_t)(weir_murmur2(key) & 0x7fffffff) % partitions;
}

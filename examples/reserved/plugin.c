// The partitioner reserved keeps the first partitions for keys with a prefix, so that they never queue behind others.
#include "weir.h"

static weir_bytes prefix;
static int64_t count;

static void setup(void) {
    prefix = weir_string("prefix", "urgent-", "the start of the keys that go to the reserved partitions");
    count = weir_int("partitions", 1, "how many partitions are reserved");
    if (count < 1) {
        weir_refuse("partitions must be at least 1");
    }
}

// place_among keeps a key at home if that is one of the partitions from first up to, but not including, end.
static int32_t place_among(weir_key key, int32_t first, int32_t end) {
    if (key.home >= first && key.home < end) {
        return key.home;
    }
    return first + weir_jump(weir_hash(key.bytes), end - first);
}

static int32_t place(weir_key key) {
    // The other keys need at least one partition.
    int32_t reserved = count < key.partitions ? (int32_t)count : key.partitions - 1;
    if (reserved > 0 && weir_starts_with(key.bytes, prefix)) {
        return place_among(key, 0, reserved);
    }
    return place_among(key, reserved, key.partitions);
}

WEIR_REGISTER(.setup = setup, .place = place, .homes = true);

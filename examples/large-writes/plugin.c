// The flush policy large-writes syncs a large write at once, and lets small ones wait a moment to share a sync.
#include "weir.h"

static int64_t large_bytes, millis;

static void setup(void) {
    large_bytes = weir_int("bytes", 64 * 1024, "sync at once when this much is unsynced");
    millis = weir_int("ms", 5, "how long a smaller write waits for others");
    if (millis < 0 || millis > 1000) {
        weir_refuse("ms must be from 0 to 1000");
    }
}

static weir_flush_plan decide(weir_unsynced unsynced) {
    // The count includes the write at hand, so small writes that add up to a large one go at once too.
    bool large = unsynced.bytes >= large_bytes;
    return (weir_flush_plan){.sync_within = large ? 0 : millis * WEIR_MILLISECOND, .wait = true};
}

WEIR_REGISTER(.setup = setup, .decide = decide);

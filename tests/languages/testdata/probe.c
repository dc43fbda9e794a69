// Echoes all that the SDK hands it. The test appends the line that registers one of the three.
#include "weir.h"

#define partitioner .setup = setup, .place = place, .key = derive, .homes = true
#define flush .decide = decide
#define retention .retain = retain_all

static int64_t fold(int64_t sum, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sum = (int64_t)((uint64_t)sum * 31 + (uint64_t)numbers[i]);
    }
    return sum & INT64_MAX;
}

static int64_t shift;
static double scale;
static bool loud;
static weir_bytes header;

void setup(void) {
    shift = weir_int("shift", -3, "a number");
    scale = weir_float("scale", 1.5, "a fraction");
    loud = weir_bool("loud", true, "a switch");
    header = weir_string("header", "tenant", "a text");
    if (shift > 100) {
        weir_refuse("shift is too large");
    }
}

__attribute__((noinline)) static void give_up(void) {
    weir_log(weir_text("giving up"));
    weir_fail(weir_text("no tenant"));
}

int32_t place(weir_key key) {
    if (weir_equal(key.bytes, weir_text("fail"))) {
        give_up();
    }
    if (weir_equal(key.bytes, weir_text("far"))) {
        return INT32_MAX;
    }
    uint64_t hash = weir_hash(key.bytes);
    int64_t numbers[] = {
        (int64_t)hash, weir_jump(hash, key.partitions), weir_murmur2(key.bytes),
        weir_java_partition(key.bytes, key.partitions), key.home, key.previous, shift, (int64_t)(scale * 100), loud,
    };
    return (int32_t)(fold(0, numbers, 9) % key.partitions);
}

weir_bytes derive(weir_record record) {
    weir_bytes found = weir_header(record, header);
    return found.data != NULL ? found : record.key.data != NULL ? record.key : record.value;
}

weir_flush_plan decide(weir_unsynced u) {
    int64_t numbers[] = {u.bytes, u.records, u.age, u.write_bytes, u.write_records};
    return (weir_flush_plan){
        .sync_within = u.acks == 0 ? WEIR_NEVER : fold(0, numbers, 5), .wait = u.acks == -1, .write_behind = u.acks == 1,
    };
}

weir_retention_plan retain_all(weir_partition p) {
    int64_t numbers[] = {p.now, p.start, p.end, p.retention_millis, p.retention_bytes, p.free_disk_bytes, p.total_disk_bytes};
    int64_t sum = 0;
    for (size_t i = 0; i < p.segment_count; i++) {
        weir_segment s = p.segments[i];
        sum = fold(sum, (int64_t[]){s.base, s.end, s.bytes, s.created, s.newest}, 5);
    }
    return (weir_retention_plan){.start = fold(0, numbers, 7), .cap_bytes = fold(sum, p.committed, p.group_count)};
}

// What a Weir plugin written in C includes. A plugin registers one policy:
//
//     static int32_t place(weir_key key) { return weir_jump(weir_hash(key.bytes), key.partitions); }
//
//     WEIR_REGISTER(.place = place);
//
// The broker runs several copies of a plugin and replaces them at will, so an answer must follow from the callback's
// argument and the parameters alone. What an argument refers to is reused once the callback returns.
//
// There is no libc in the sandbox: keep state in static variables. The SDK also compiles natively, so that a unit
// test can include the plugin's source and call its callbacks directly.
#ifndef WEIR_H
#define WEIR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// ---- Bytes

// weir_bytes refers to bytes that it does not own. They are null, which differs from empty, if data is NULL.
typedef struct {
    const uint8_t *data;
    size_t length;
} weir_bytes;

#define WEIR_NULL ((weir_bytes){NULL, 0})

// weir_text returns the bytes of a string, without its final zero.
weir_bytes weir_text(const char *text);

// weir_equal reports whether two runs of bytes have the same content.
bool weir_equal(weir_bytes a, weir_bytes b);

// weir_starts_with reports whether prefix is the start of bytes.
bool weir_starts_with(weir_bytes bytes, weir_bytes prefix);

// ---- Partitioners

// weir_record is what an order key may be derived from. Read its headers with weir_header.
typedef struct {
    weir_bytes key, value, headers;
} weir_record;

// weir_header returns the value of the last header with that name, or WEIR_NULL if there is none.
weir_bytes weir_header(weir_record record, weir_bytes name);

#define WEIR_NO_HOME (-1)

// weir_key is an order key, with what the broker knows about it.
typedef struct {
    weir_bytes bytes;
    // The partition that held the key's latest record when the topic last changed, if that is still active.
    // Otherwise WEIR_NO_HOME.
    int32_t home;
    // The number of active partitions, now and before the topic last changed.
    int32_t partitions, previous;
} weir_key;

// ---- Flush policies

// Durations are nanoseconds.
#define WEIR_MICROSECOND INT64_C(1000)
#define WEIR_MILLISECOND (1000 * WEIR_MICROSECOND)
#define WEIR_SECOND (1000 * WEIR_MILLISECOND)
// WEIR_NEVER is the sync_within of a policy that leaves syncing to the kernel and to checkpoints.
#define WEIR_NEVER INT64_C(-1)

// weir_unsynced describes what a power cut would cost the topic, the write at hand included.
typedef struct {
    int64_t bytes, records;
    int64_t age;                        // of the oldest unsynced record
    int64_t write_bytes, write_records; // the share of the write at hand
    int64_t acks;                       // what the producer asked for: 0, 1 or -1 for all
} weir_unsynced;

// weir_flush_plan is a flush policy's answer.
typedef struct {
    int64_t sync_within; // 0 to sync now, a delay, or WEIR_NEVER
    bool wait;           // holds the acknowledgement, and consumers, until the sync; cannot go with WEIR_NEVER
    bool write_behind;   // starts writing the bytes out without waiting for them
} weir_flush_plan;

// ---- Retention policies. Times are Unix milliseconds.

// weir_segment holds the offsets from base up to, but not including, end.
typedef struct {
    int64_t base, end;
    int64_t bytes;
    int64_t created; // when its first record was appended
    int64_t newest;  // the largest timestamp of its records
} weir_segment;

// weir_partition is what a retention policy is told.
typedef struct {
    int64_t now;
    int64_t start;                             // the log start offset
    int64_t end;                               // the offset after the last record that consumers can read
    int64_t retention_millis, retention_bytes; // the topic's retention.ms and retention.bytes: -1 for no limit
    int64_t free_disk_bytes, total_disk_bytes;
    size_t segment_count, group_count;
    const weir_segment *segments; // from oldest to newest
    const int64_t *committed;     // one offset for each group that reads the topic: -1 if it has committed none here
} weir_partition;

// weir_retention_plan is a retention policy's answer.
typedef struct {
    int64_t start;     // the new log start offset, which the broker clamps to what is safe
    int64_t cap_bytes; // if above 0, the size at which the partition refuses producers
} weir_retention_plan;

// ---- Registering

// weir_plugin has exactly one of place, decide and retain.
typedef struct {
    // setup, if any, declares parameters and keeps their values. It runs with the defaults, and then again with the
    // topic's values, and must always declare the same parameters.
    void (*setup)(void);

    // place returns the key's partition, below key.partitions. If it fails, the batch is refused.
    int32_t (*place)(weir_key key);
    // key, if any, returns what must stay in order, or WEIR_NULL to leave the record where its producer put it.
    // Without it that is the record key. A topic accepts a plugin that has it only with order.awaited=true.
    // The bytes are copied before the next call, so they may lie in the record or in a static array.
    weir_bytes (*key)(weir_record record);
    // homes asks the broker where each key last lived. Without it no key has a home.
    bool homes;

    // decide is called once for each topic of a Produce request. If it fails, the topic behaves as `durable`.
    weir_flush_plan (*decide)(weir_unsynced unsynced);

    // retain is called for each partition from time to time. If it fails, nothing is deleted.
    weir_retention_plan (*retain)(weir_partition partition);
} weir_plugin;

// WEIR_REGISTER makes the given fields of a weir_plugin this module's plugin.
#define WEIR_REGISTER(...) const weir_plugin weir_registered_with_WEIR_REGISTER = {__VA_ARGS__}

// ---- Parameters

// Each of these declares a parameter, with its default and a line for its users, and returns its value. Call them only
// from setup, with strings that last. The broker refuses a value of the wrong type, and a name that was not declared.
int64_t weir_int(const char *name, int64_t by_default, const char *doc);
double weir_float(const char *name, double by_default, const char *doc);
bool weir_bool(const char *name, bool by_default, const char *doc);
weir_bytes weir_string(const char *name, const char *by_default, const char *doc);

// weir_refuse rejects the values. Whoever tried to set them sees the first reason given, which must last.
void weir_refuse(const char *reason);

typedef enum { WEIR_TYPE_INT = 1, WEIR_TYPE_FLOAT, WEIR_TYPE_BOOL, WEIR_TYPE_STRING } weir_type;

// weir_value is a parameter's value, as a unit test gives it to WEIR_CONFIGURE.
typedef struct {
    const char *name;
    weir_type type;
    union {
        int64_t as_int;
        double as_float;
        bool as_bool;
        weir_bytes as_string;
    };
} weir_value;

#define WEIR_INT(name, value) ((weir_value){name, WEIR_TYPE_INT, .as_int = value})
#define WEIR_FLOAT(name, value) ((weir_value){name, WEIR_TYPE_FLOAT, .as_float = value})
#define WEIR_BOOL(name, value) ((weir_value){name, WEIR_TYPE_BOOL, .as_bool = value})
#define WEIR_STRING(name, value) ((weir_value){name, WEIR_TYPE_STRING, .as_string = weir_text(value)})

// WEIR_CONFIGURE runs setup as the broker would, as in WEIR_CONFIGURE(WEIR_INT("ms", 5)). Values left out take their
// defaults. It returns the reason for which the values are refused, or NULL.
#define WEIR_CONFIGURE(...) weir_configure((weir_value[]){{0}, __VA_ARGS__} + 1, WEIR_COUNT(__VA_ARGS__))
#define WEIR_COUNT(...) (sizeof((weir_value[]){{0}, __VA_ARGS__}) / sizeof(weir_value) - 1)
const char *weir_configure(const weir_value *values, size_t count);

// ---- Logging and failing

// weir_log writes a line to the broker's log, which drops lines that come too fast. Natively it writes to stderr.
void weir_log(weir_bytes line);

// weir_fail ends the call, and the message reaches the broker's log. Natively it ends the program.
_Noreturn void weir_fail(weir_bytes message);

// WEIR_ASSERT fails with the condition and its place, unless it holds.
#define WEIR_ASSERT(condition) \
    ((condition) ? (void)0 : weir_fail(weir_text(__FILE__ ":" WEIR_QUOTE(__LINE__) ": expected " #condition)))
#define WEIR_QUOTE(macro) WEIR_QUOTE_EXPANDED(macro)
#define WEIR_QUOTE_EXPANDED(text) #text

// ---- Hashes. Their answers never change, and are the same in every SDK: a change would move keys.

// weir_hash returns the 64-bit FNV-1a hash of bytes.
uint64_t weir_hash(weir_bytes bytes);

// weir_jump is Lamping and Veach's jump consistent hash. It spreads hashes evenly over the buckets, and when buckets
// are added it moves only the hashes that go to those.
int32_t weir_jump(uint64_t hash, int32_t buckets);

// weir_murmur2 returns the 32-bit MurmurHash2 of bytes, with the seed that Kafka's Java client uses.
uint32_t weir_murmur2(weir_bytes bytes);

// weir_java_partition returns the partition that Kafka's Java client picks for a record key.
int32_t weir_java_partition(weir_bytes key, int32_t partitions);

#endif

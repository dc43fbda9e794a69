// The plugin's side of version 1 of the ABI. Numbers are little-endian, as WebAssembly's memory is.
//
// Memory past the program's own is handed out upwards:
//
//     | the first room | the texts of parameters | the room, once it has outgrown the first | the reply ...
#ifdef __wasm__

#include "internal.h"

#define IMPORT(name) __attribute__((import_module("weir_v1"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))
// Callbacks are compiled into the functions that serve them, and so a stack needs those to say which one failed.
#define SERVE static __attribute__((noinline))

enum { DESCRIBE, CONFIGURE, KEYS, PLACE, FLUSH, RETAIN };
enum { PARTITIONER_KIND = 1, FLUSH_KIND, RETENTION_KIND };
enum { PAGE_BYTES = 65536 };

IMPORT("log") void weir_v1_log(const uint8_t *text, size_t length);
IMPORT("fail") _Noreturn void weir_v1_fail(const uint8_t *text, size_t length);

void weir_log(weir_bytes line) { weir_v1_log(line.data, line.length); }
void weir_fail(weir_bytes message) { weir_v1_fail(message.data, message.length); }

extern uint8_t __heap_base[];
static uint8_t *room = __heap_base, *next_room = __heap_base, *reply = __heap_base;
static size_t reply_length;
// unread is the rest of the request.
static const uint8_t *unread;

// reserve makes sure that memory reaches length bytes past start.
static void reserve(const uint8_t *start, size_t length) {
    uint64_t needed = ((uint64_t)(uintptr_t)start + length + PAGE_BYTES - 1) / PAGE_BYTES;
    size_t pages = __builtin_wasm_memory_size(0);
    if (needed > pages && __builtin_wasm_memory_grow(0, (size_t)needed - pages) == SIZE_MAX) {
        weir_fail(weir_text("out of memory"));
    }
}

static size_t align(size_t length) { return (length + 7) / 8 * 8; }

EXPORT("weir_v1_buffer") uint8_t *weir_v1_buffer(size_t size) {
    room = next_room;
    reserve(room, size);
    reply = room + align(size);
    return room;
}

static void take(void *into, size_t length) {
    __builtin_memcpy(into, unread, length);
    unread += length;
}

static int32_t take_int32(void) {
    int32_t number;
    take(&number, sizeof number);
    return number;
}

static weir_bytes take_bytes(void) {
    int32_t length = take_int32();
    if (length < 0) {
        return WEIR_NULL;
    }
    unread += length;
    return (weir_bytes){unread - length, (size_t)length};
}

static void put(const void *data, size_t length) {
    reserve(reply + reply_length, length);
    __builtin_memcpy(reply + reply_length, data, length);
    reply_length += length;
}

static void put_int32(int32_t number) { put(&number, sizeof number); }
static void put_int64(int64_t number) { put(&number, sizeof number); }

static void put_bytes(weir_bytes bytes) {
    put_int32(bytes.data == NULL ? -1 : (int32_t)bytes.length);
    if (bytes.data != NULL) {
        put(bytes.data, bytes.length);
    }
}

SERVE void serve_describe(void) {
    if ((PLUGIN.place != NULL) + (PLUGIN.decide != NULL) + (PLUGIN.retain != NULL) != 1) {
        weir_fail(weir_text("WEIR_REGISTER needs exactly one of .place, .decide and .retain"));
    }
    weir_configure(NULL, 0);
    put_int32(PLUGIN.place != NULL ? PARTITIONER_KIND : PLUGIN.decide != NULL ? FLUSH_KIND : RETENTION_KIND);
    put_int32(PLUGIN.key != NULL);
    put_int32(PLUGIN.homes);
    put_int32((int32_t)weir_declared.count);
    for (size_t i = 0; i < weir_declared.count; i++) {
        weir_value value = weir_declared.defaults[i];
        put_bytes(weir_text(value.name));
        put_bytes(weir_text(weir_declared.docs[i]));
        put_int32((int32_t)value.type);
        if (value.type == WEIR_TYPE_STRING) {
            put_bytes(value.as_string);
        } else if (value.type == WEIR_TYPE_BOOL) {
            put_int32(value.as_bool);
        } else {
            put_int64(value.as_int); // or the bits of a float
        }
    }
}

// keep copies a parameter's text past the room, which later requests overwrite, and moves the reply past the copy.
static weir_bytes keep(weir_bytes text) {
    weir_bytes kept = {reply, text.length};
    put(text.data, text.length);
    reply_length = 0;
    reply = next_room = reply + align(text.length);
    return kept;
}

SERVE void serve_configure(void) {
    weir_value values[MAX_PARAMS];
    weir_configure(NULL, 0);
    size_t count = weir_declared.count;
    for (size_t i = 0; i < count; i++) {
        values[i] = (weir_value){.name = weir_declared.defaults[i].name, .type = (weir_type)take_int32()};
        if (values[i].type == WEIR_TYPE_STRING) {
            values[i].as_string = keep(take_bytes());
        } else if (values[i].type == WEIR_TYPE_BOOL) {
            values[i].as_bool = take_int32() != 0;
        } else {
            take(&values[i].as_int, sizeof(int64_t)); // or the bits of a float
        }
    }
    const char *refusal = weir_configure(values, count);
    if (refusal != NULL) {
        put(refusal, weir_text(refusal).length);
    }
}

SERVE void serve_keys(void) {
    for (int32_t count = take_int32(); count > 0; count--) {
        weir_record record;
        record.key = take_bytes();
        record.value = take_bytes();
        record.headers = take_bytes();
        put_bytes(PLUGIN.key(record));
    }
}

static uint64_t locate(const void *answer, size_t length) { return (uint64_t)(uintptr_t)answer << 32 | length; }

// serve_place answers where the request lies: each home gives way to its key's partition.
SERVE uint64_t serve_place(void) {
    int32_t *header = (int32_t *)room;
    int32_t partitions = header[0], previous = header[1];
    size_t count = (size_t)header[2];
    int32_t *answers = header + 3;
    const uint32_t *lengths = (uint32_t *)(answers + count);
    const uint8_t *keys = (const uint8_t *)(lengths + count);
    for (size_t i = 0; i < count; i++) {
        weir_bytes bytes = {keys, lengths[i]};
        keys += bytes.length;
        answers[i] = PLUGIN.place((weir_key){bytes, answers[i], partitions, previous});
    }
    return locate(answers, count * sizeof *answers);
}

SERVE void serve_flush(void) {
    const int64_t *n = (int64_t *)room;
    weir_flush_plan plan = PLUGIN.decide((weir_unsynced){n[0], n[1], n[2], n[3], n[4], n[5]});
    put_int64(plan.sync_within);
    put_int32(plan.wait);
    put_int32(plan.write_behind);
}

SERVE void serve_retain(void) {
    const int64_t *n = (int64_t *)room;
    const weir_segment *segments = (const weir_segment *)(n + 9);
    weir_retention_plan plan = PLUGIN.retain((weir_partition){
        n[0], n[1], n[2], n[3], n[4], n[5], n[6], (size_t)n[7], (size_t)n[8],
        .segments = segments, .committed = (const int64_t *)(segments + n[7]),
    });
    put_int64(plan.start);
    put_int64(plan.cap_bytes);
}

EXPORT("weir_v1_call") uint64_t weir_v1_call(int32_t operation, size_t length) {
    (void)length; // every request says how long its parts are
    if (operation == PLACE) {
        return serve_place();
    }
    unread = room;
    reply_length = 0;
    switch (operation) {
    case DESCRIBE: serve_describe(); break;
    case CONFIGURE: serve_configure(); break;
    case KEYS: serve_keys(); break;
    case FLUSH: serve_flush(); break;
    case RETAIN: serve_retain(); break;
    }
    return locate(reply, reply_length);
}

#endif

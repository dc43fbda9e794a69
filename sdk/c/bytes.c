#include "weir.h"

weir_bytes weir_text(const char *text) {
    return (weir_bytes){(const uint8_t *)text, __builtin_strlen(text)};
}

bool weir_equal(weir_bytes a, weir_bytes b) {
    return a.length == b.length && weir_starts_with(a, b);
}

bool weir_starts_with(weir_bytes bytes, weir_bytes prefix) {
    return prefix.length == 0 ||
           (bytes.length >= prefix.length && __builtin_memcmp(bytes.data, prefix.data, prefix.length) == 0);
}

// Headers are encoded as in a Kafka record:
//
//     count | name length | name | value length, or -1 | value | ...     (numbers are zigzag varints)

static int32_t read_varint(weir_bytes *rest) {
    uint32_t zigzag = 0;
    for (unsigned shift = 0; rest->length > 0 && shift < 32; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->length--;
        zigzag |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return (int32_t)(zigzag >> 1) ^ -(int32_t)(zigzag & 1);
}

static weir_bytes read_field(weir_bytes *rest) {
    int32_t length = read_varint(rest);
    if (length < 0) {
        return WEIR_NULL;
    }
    if ((size_t)length > rest->length) {
        return *rest = WEIR_NULL;
    }
    weir_bytes field = {rest->data, (size_t)length};
    *rest = (weir_bytes){rest->data + length, rest->length - field.length};
    return field;
}

weir_bytes weir_header(weir_record record, weir_bytes name) {
    weir_bytes rest = record.headers, found = WEIR_NULL;
    for (int32_t count = read_varint(&rest); count > 0 && rest.length > 0; count--) {
        weir_bytes key = read_field(&rest);
        weir_bytes value = read_field(&rest);
        if (weir_equal(key, name)) {
            found = value;
        }
    }
    return found;
}

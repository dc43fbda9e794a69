// The functions of libc that a compiler calls by itself. Those that copy and fill need none: they are instructions.
// Link-time optimisation may call them late, so they are marked as used.
#ifdef __wasm__

#include <stddef.h>

#define BUILTIN __attribute__((weak, used, no_builtin))

BUILTIN int memcmp(const void *a, const void *b, size_t length) {
    const unsigned char *left = a, *right = b;
    for (size_t i = 0; i < length; i++) {
        if (left[i] != right[i]) {
            return left[i] - right[i];
        }
    }
    return 0;
}

BUILTIN size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length] != '\0') {
        length++;
    }
    return length;
}

#endif

// What stands in for the broker in a unit test.
#ifndef __wasm__

#include <stdio.h>
#include <stdlib.h>

#include "weir.h"

void weir_log(weir_bytes line) {
    fprintf(stderr, "%.*s\n", (int)line.length, line.length > 0 ? (const char *)line.data : "");
}

void weir_fail(weir_bytes message) {
    weir_log(message);
    exit(EXIT_FAILURE);
}

#endif

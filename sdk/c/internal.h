// What the SDK's own files share.
#ifndef WEIR_INTERNAL_H
#define WEIR_INTERNAL_H

#include "weir.h"

// The name is long because the linker shows it to an author who has not registered a plugin.
extern const weir_plugin weir_registered_with_WEIR_REGISTER;
#define PLUGIN weir_registered_with_WEIR_REGISTER

#define MAX_PARAMS 64

// weir_declarations are the parameters that the latest run of setup declared.
typedef struct {
    size_t count;
    weir_value defaults[MAX_PARAMS];
    const char *docs[MAX_PARAMS];
} weir_declarations;

extern weir_declarations weir_declared;

#endif

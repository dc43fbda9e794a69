#include "internal.h"

weir_declarations weir_declared;

// The run of setup that is under way.
static struct {
    bool running;
    const weir_value *given;
    size_t given_count;
    const char *refusal;
} run;

static const weir_value *find(const weir_value *values, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (weir_equal(weir_text(values[i].name), weir_text(name))) {
            return &values[i];
        }
    }
    return NULL;
}

static weir_value declare(weir_value by_default, const char *doc) {
    if (!run.running) {
        weir_fail(weir_text("parameters can be read only in setup"));
    }
    if (weir_declared.count == MAX_PARAMS) {
        weir_fail(weir_text("a plugin can declare up to " WEIR_QUOTE(MAX_PARAMS) " parameters"));
    }
    weir_declared.defaults[weir_declared.count] = by_default;
    weir_declared.docs[weir_declared.count++] = doc;
    const weir_value *given = find(run.given, run.given_count, by_default.name);
    if (given != NULL && given->type != by_default.type) {
        weir_refuse("a parameter has the wrong type");
        return by_default;
    }
    return given != NULL ? *given : by_default;
}

int64_t weir_int(const char *name, int64_t by_default, const char *doc) {
    return declare(WEIR_INT(name, by_default), doc).as_int;
}

double weir_float(const char *name, double by_default, const char *doc) {
    return declare(WEIR_FLOAT(name, by_default), doc).as_float;
}

bool weir_bool(const char *name, bool by_default, const char *doc) {
    return declare(WEIR_BOOL(name, by_default), doc).as_bool;
}

weir_bytes weir_string(const char *name, const char *by_default, const char *doc) {
    return declare(WEIR_STRING(name, by_default), doc).as_string;
}

void weir_refuse(const char *reason) {
    if (run.refusal == NULL) {
        run.refusal = reason != NULL && *reason != '\0' ? reason : "no reason given";
    }
}

const char *weir_configure(const weir_value *values, size_t count) {
    run.running = true;
    run.given = values;
    run.given_count = count;
    run.refusal = NULL;
    weir_declared.count = 0;
    if (PLUGIN.setup != NULL) {
        PLUGIN.setup();
    }
    run.running = false;
    for (size_t i = 0; i < count; i++) {
        if (find(weir_declared.defaults, weir_declared.count, values[i].name) == NULL) {
            weir_refuse("a value is for a parameter that setup did not declare");
        }
    }
    return run.refusal;
}

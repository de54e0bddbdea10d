/* Runs a diagram's fused event loop on an arena of its own. The header says what each function does.
 *
 * Between calls the loop rests at a tick, before or after its outputs, as a Simulation does.
 */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tables.h"

#include "services.c"

#include "linear_algebra.c"

/* Only what is marked so can be seen from outside a shared library. */
#ifdef _WIN32
#define PUBLIC __declspec(dllexport)
#else
#define PUBLIC __attribute__((visibility("default")))
#endif
#ifndef IN_HEADER
#define IN_HEADER PUBLIC
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))

int32_t NAMED(loop)(int64_t *arena);
extern const int64_t NAMED(data)[];

typedef struct NAMED(instance) {
    int64_t *arena;
    char *scratch_start;
    Scratch scratch;
    int64_t tick;
    int has_outputs; /* those of this tick */
    int retuned, failed;
    double wanted[SETTABLE + 1]; /* inputs and parameters, until outputs are next computed */
    char error[512];
} Model;

/* With no Python to take over, a user's failed call is an error unless a shorter step avoids it. */
static int32_t handover(intptr_t why) {
    int32_t status = (int32_t)why;
    if (!scratch_in_use->trouble) scratch_in_use->trouble = doubts[status > 0 ? status % DOUBT_KINDS : RAISED];
    return RETRY;
}

static double number_at(const Model *model, int64_t word) {
    double value;
    memcpy(&value, &model->arena[word], sizeof value);
    return value;
}

static void restart(Model *model) {
    int64_t *arena = model->arena;
    const int64_t *data = NAMED(data);
    /* Writing all of it now also spares the steps the wait for a page of memory. */
    memset(arena, 0, 8 * WORDS);
    memset(model->scratch_start, 0, SCRATCH_BYTES);
    for (size_t i = 0; i < COUNT(stretches); data += stretches[i++].count)
        memcpy(&arena[stretches[i].first], data, 8 * stretches[i].count);
    for (size_t i = 0; i < COUNT(pointers); i++) arena[pointers[i]] += (intptr_t)arena;
    for (size_t i = 0; handovers[i]; i++) arena[handovers[i]] = (intptr_t)handover;
    for (int i = 0; i < SETTABLE; i++) model->wanted[i] = variables[i].start;
    model->tick = model->has_outputs = model->retuned = model->failed = model->error[0] = 0;
}

/* Add the words of a block's call of fail(), with its numbers in place of each pair of braces. */
static void add_block_message(Model *model, size_t used) {
    const int64_t *fault = &model->arena[FAULT];
    const unsigned char *text = (const unsigned char *)(intptr_t)fault[FAULT_ADDRESS];
    int64_t size = fault[FAULT_CHARACTER_SIZE], numbers = 0;
    int in_braces = 0;
    for (int64_t i = 0; i < fault[FAULT_LENGTH] && used + 32 < sizeof model->error; i++) {
        uint32_t letter = 0;
        memcpy(&letter, text + i * size, size);
        if (letter == '{' && numbers < fault[FAULT_COUNT])
            used += sprintf(model->error + used, "%g", number_at(model, FAULT + FAULT_VALUES + numbers++));
        in_braces |= letter == '{';
        if (!in_braces) model->error[used++] = letter < 128 ? (char)letter : '?';
        in_braces &= letter != '}';
    }
    model->error[used] = 0;
}

/* Return the name of the first state or signal that is not finite, if there is one. */
static const char *not_finite(const Model *model) {
    for (size_t i = 0; suspects[i].count; i++)
        for (int64_t k = 0; k < suspects[i].count; k++)
            if (!isfinite(number_at(model, suspects[i].first + k))) return suspects[i].words;
    return NULL;
}

static int fail(Model *model, const char *cause, const char *detail) {
    int has_message = FAULT && model->arena[FAULT + FAULT_ADDRESS];
    int used = snprintf(model->error, sizeof model->error, "At t = %.9g s, %.200s%s%.200s%s",
                        number_at(model, TIME), cause, has_message || detail ? ": " : "",
                        detail && !has_message ? detail : "", has_message ? "" : ".");
    if (has_message) add_block_message(model, used);
    return model->failed = 1;
}

/* Run the loop until it rests at the model's tick, before this phase. */
static int run_to(Model *model, int64_t phase) {
    int64_t *arena = model->arena, pause = model->tick * UNITS_IN_A_STEP;
    if (pause >= LAST_UNIT) return fail(model, "time can be counted no further", NULL);
    model->scratch = (Scratch){model->scratch_start, model->scratch_start + SCRATCH_BYTES};
    scratch_in_use = &model->scratch;
    arena[PAUSE_TIME] = pause, arena[PAUSE_PHASE] = phase, arena[BUDGET] = INT64_MAX;
    if (FAULT) arena[FAULT + FAULT_ADDRESS] = 0; /* that of a trial which a shorter step mended */
    do {
        arena[HALT] = 0; /* a delay asks for a longer history, which it cannot have */
        int failed = NAMED(loop)(arena);
        if (model->scratch.is_fatal) return fail(model, "a block's linear algebra needs real doubles", NULL);
        if (failed) {
            size_t i = 0;
            while (i + 1 < COUNT(culprits) && culprits[i].table != arena[0]) i++;
            const char *detail = culprits[i].is_block ? NULL : not_finite(model);
            return fail(model, culprits[i].words, detail ? detail : model->scratch.trouble);
        }
    } while (arena[UPCOMING] <= pause || arena[PHASE] < phase || arena[PHASE] > PHASE_UPDATES);
    return 0;
}

static int compute_outputs(Model *model) {
    int64_t *arena = model->arena;
    if (model->failed || model->has_outputs) return model->failed;
    for (size_t i = 0; places[i].variable < SETTABLE; i++)
        if (places[i].variable < INPUTS || model->retuned)
            memcpy(&arena[places[i].word], &model->wanted[places[i].variable], sizeof(double));
    if (model->retuned) { /* constants are then computed again */
        arena[STARTING] = 1;
        for (int64_t row = 0; row < SCHEDULE_COUNT; row++) arena[FIRST_STALE + row * SCHEDULE_SIZE] = 1;
    }
    model->retuned = 0, model->has_outputs = 1;
    return run_to(model, PHASE_UPDATES);
}

static int go_to_next_tick(Model *model) {
    if (compute_outputs(model)) return 1;
    model->tick++, model->has_outputs = 0;
    return run_to(model, PHASE_OUTPUTS);
}

static int want(Model *model, int i, double value) {
    if (!isfinite(value) || value < variables[i].low || value > variables[i].high) {
        snprintf(model->error, sizeof model->error, "%.300s must be %s, not %g.", variables[i].name,
                 variables[i].range, value);
        return 1;
    }
    model->wanted[i] = value;
    model->retuned |= i >= INPUTS;
    return 0;
}

static double output(const Model *model, int variable) {
    return number_at(model, places[COUNT(places) - (VARIABLES - variable)].word);
}

IN_HEADER Model *NAMED(create)(void) {
    size_t arena_bytes = (8 * WORDS / LINE + 1) * LINE;
    Model *model = malloc(sizeof(Model) + LINE + arena_bytes + SCRATCH_BYTES);
    if (!model) return NULL;
    model->arena = (int64_t *)(((uintptr_t)(model + 1) + LINE) / LINE * LINE);
    model->scratch_start = (char *)model->arena + arena_bytes;
    scratch_in_use = &model->scratch; /* a shared library allocates on a thread's first use of this */
    restart(model);
    return model;
}

IN_HEADER int NAMED(step)(Model *model, const double *inputs) {
    if (model->failed || (model->has_outputs && go_to_next_tick(model))) return 1;
    for (int i = 0; i < INPUTS; i++)
        if (want(model, i, inputs[i])) return model->failed = 1;
    return compute_outputs(model);
}

IN_HEADER void NAMED(read)(const Model *model, double *outputs) {
    for (int i = SETTABLE; i < VARIABLES; i++) outputs[i - SETTABLE] = output(model, i);
}

IN_HEADER int NAMED(set)(Model *model, const char *parameter, double value) {
    if (model->failed) return 1; /* and the error stays that of the run */
    if (!parameter) parameter = "NULL";
    for (int i = INPUTS; i < SETTABLE; i++)
        if (!strcmp(parameter, variables[i].name)) return want(model, i, value);
    snprintf(model->error, sizeof model->error, "%.300s is no tunable parameter. The header lists them.", parameter);
    return 1;
}

IN_HEADER const char *NAMED(error)(const Model *model) { return model->error; }

IN_HEADER void NAMED(destroy)(Model *model) { free(model); }

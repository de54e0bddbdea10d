/* The functions of FMI 2.0 for co-simulation, around model.c.
 *
 * Outputs are computed when they are read, and again if anything is set at the same tick. So an
 * input acts at once, as it does in shakeloop. What is set between ticks waits for the next.
 */
#define IN_HEADER /* the library's own functions stay hidden here */
#include "model.c"

enum { OK = 0, DISCARD = 2, ERROR = 3 }; /* fmi2Status */
enum { CO_SIMULATION = 1 };              /* fmi2Type */
#define NEARLY 1e-6 /* of a step: times this close to a tick are at it */

typedef struct {
    void (*logger)(void *, const char *, int, const char *, const char *, ...);
    void (*unused[3])(void);
    void *environment;
} Callbacks;

typedef struct {
    Model *model;
    Callbacks callbacks;
    char name[128];
    double time;      /* the master's, which may gather rounding errors */
    double past_tick; /* in steps */
    int64_t before[CELL_COUNT - (HISTORIES_STOP - HISTORIES_START)]; /* this tick's outputs */
} Unit;

static int refuse(const Unit *unit, const char *words) {
    /* The message is a format, in which % and # are doubled. Some masters show it as it is. */
    char format[2 * sizeof unit->model->error], *end = format;
    for (; *words; *end++ = *words++)
        if (*words == '%' || *words == '#') *end++ = *words;
    *end = 0;
    if (unit->callbacks.logger)
        unit->callbacks.logger(unit->callbacks.environment, unit->name, ERROR, "logStatusError", format);
    return ERROR;
}

/* Save or restore all that computing the outputs can change. */
static void copy_cells(Unit *unit, int restore) {
    int64_t *cells[] = {unit->model->arena + CELLS, unit->model->arena + CELLS + HISTORIES_STOP};
    int64_t *saved[] = {unit->before, unit->before + HISTORIES_START};
    size_t sizes[] = {8 * HISTORIES_START, 8 * (CELL_COUNT - HISTORIES_STOP)};
    for (int i = 0; i < 2; i++) memcpy(restore ? cells[i] : saved[i], restore ? saved[i] : cells[i], sizes[i]);
}

PUBLIC const char *fmi2GetTypesPlatform(void) { return "default"; }
PUBLIC const char *fmi2GetVersion(void) { return "2.0"; }

PUBLIC Unit *fmi2Instantiate(const char *name, int type, const char *guid, const char *resources,
                             const Callbacks *callbacks, int visible, int logging) {
    Unit *unit = calloc(1, sizeof(Unit));
    if (!unit) return NULL;
    if (callbacks) unit->callbacks = *callbacks;
    snprintf(unit->name, sizeof unit->name, "%s", name ? name : "");
    if (type != CO_SIMULATION || !guid || strcmp(guid, GUID))
        refuse(unit, "This binary is for co-simulation, and belongs to another modelDescription.xml.");
    else if ((unit->model = NAMED(create)()))
        return unit;
    free(unit);
    return NULL;
}

PUBLIC void fmi2FreeInstance(Unit *unit) {
    if (unit) NAMED(destroy)(unit->model);
    free(unit);
}

PUBLIC int fmi2SetupExperiment(Unit *unit, int has_tolerance, double tolerance, double start,
                               int has_stop, double stop) {
    return start == 0 ? OK : refuse(unit, "A diagram starts at t = 0.");
}

PUBLIC int fmi2Reset(Unit *unit) {
    restart(unit->model);
    unit->time = unit->past_tick = 0;
    return OK;
}

PUBLIC int fmi2SetReal(Unit *unit, const unsigned *references, size_t count, const double *values) {
    Model *model = unit->model;
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= SETTABLE) return refuse(unit, "Only inputs and parameters can be set.");
        if (!memcmp(&values[i], &model->wanted[references[i]], sizeof(double))) continue;
        if (want(model, references[i], values[i])) return refuse(unit, model->error);
        if (model->has_outputs && !unit->past_tick && !model->failed) {
            copy_cells(unit, 1);
            model->arena[PHASE] = PHASE_OUTPUTS, model->has_outputs = 0;
        }
    }
    return OK;
}

PUBLIC int fmi2GetReal(Unit *unit, const unsigned *references, size_t count, double *values) {
    Model *model = unit->model;
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= VARIABLES) return refuse(unit, "No variable has this value reference.");
        if (references[i] < SETTABLE) {
            values[i] = model->wanted[references[i]];
            continue;
        }
        if (!model->has_outputs) copy_cells(unit, 0);
        if (compute_outputs(model)) return refuse(unit, model->error);
        values[i] = output(model, references[i]);
    }
    return OK;
}

PUBLIC int fmi2DoStep(Unit *unit, double time, double length, int is_final) {
    Model *model = unit->model;
    /* Ticks are counted from the lengths. A master that adds up its time drifts off them. */
    double ahead = unit->past_tick + length / STEP, slack = NEARLY + 1e-15 * model->tick;
    if (!(length >= 0 && fabs(time - unit->time) <= slack * STEP + 1e-9 * time && isfinite(ahead)))
        return refuse(unit, "Each step must go forward from where the last one ended.");
    while (ahead >= 1 - slack) {
        if (go_to_next_tick(model)) return refuse(unit, model->error);
        ahead = ahead > 1 + slack ? ahead - 1 : 0;
    }
    unit->time = time + length, unit->past_tick = ahead;
    return ahead && compute_outputs(model) ? refuse(unit, model->error) : OK;
}

/* The standard asks for all of these, though they have nothing to do here. */
#define NOTHING_TO_DO(name) PUBLIC int name(Unit *unit) { return OK; }
#define NO_SUCH_VARIABLES(name) \
    PUBLIC int name(Unit *unit, const unsigned *references, size_t count) { \
        return count ? refuse(unit, "All variables are of type Real.") : OK; \
    }
#define NOT_OFFERED(name) PUBLIC int name(Unit *unit) { return refuse(unit, #name " is not offered."); }
#define NO_STATUS(name) PUBLIC int name(Unit *unit) { return DISCARD; }

NOTHING_TO_DO(fmi2SetDebugLogging)
NOTHING_TO_DO(fmi2EnterInitializationMode)
NOTHING_TO_DO(fmi2ExitInitializationMode)
NOTHING_TO_DO(fmi2Terminate)
NO_SUCH_VARIABLES(fmi2GetInteger)
NO_SUCH_VARIABLES(fmi2GetBoolean)
NO_SUCH_VARIABLES(fmi2GetString)
NO_SUCH_VARIABLES(fmi2SetInteger)
NO_SUCH_VARIABLES(fmi2SetBoolean)
NO_SUCH_VARIABLES(fmi2SetString)
NOT_OFFERED(fmi2GetFMUstate)
NOT_OFFERED(fmi2SetFMUstate)
NOT_OFFERED(fmi2FreeFMUstate)
NOT_OFFERED(fmi2SerializedFMUstateSize)
NOT_OFFERED(fmi2SerializeFMUstate)
NOT_OFFERED(fmi2DeSerializeFMUstate)
NOT_OFFERED(fmi2GetDirectionalDerivative)
NOT_OFFERED(fmi2SetRealInputDerivatives)
NOT_OFFERED(fmi2GetRealOutputDerivatives)
NOT_OFFERED(fmi2CancelStep)
NO_STATUS(fmi2GetStatus)
NO_STATUS(fmi2GetRealStatus)
NO_STATUS(fmi2GetIntegerStatus)
NO_STATUS(fmi2GetBooleanStatus)
NO_STATUS(fmi2GetStringStatus)

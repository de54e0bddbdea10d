/* A program written against a released export. It uses every name in the header. */
#include <stdio.h>

#include "rig.h"

int main(void) {
    double inputs[RIG_INPUTS], outputs[RIG_OUTPUTS];
    rig_instance *model = rig_create();
    inputs[RIG_IN_ERROR_0] = 1, inputs[RIG_IN_ERROR_1] = 10;
    for (int tick = 0; tick < 3; tick++) {
        if (tick == 2 && rig_set(model, "gain.k[1]", 5)) return 1;
        if (rig_step(model, inputs)) return 1;
        rig_read(model, outputs);
        printf("%g %g %g\n", tick * RIG_STEP, outputs[RIG_OUT_COMMAND_0], outputs[RIG_OUT_COMMAND_1]);
    }
    if (!rig_set(model, "nothing", 0) || !rig_error(model)[0]) return 1;
    rig_destroy(model);
    return 0;
}

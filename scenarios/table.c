/* Every scenario of this build. */
#include "scenario.h"

const struct scenario *const scenarios[] = {
    NULL,
};

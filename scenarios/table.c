/* Every scenario of this build. */
#include "synthetic.h"

const struct scenario *const scenarios[] = {
    &fork_join_scenario, &pipeline_scenario, &wavefront_scenario, &tree_scenario, NULL,
};

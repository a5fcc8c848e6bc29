/* Every scenario of this build. */
#include "dag/run.h"
#include "synthetic.h"
#include "workload.h"

const struct scenario *const scenarios[] = {
    &fork_join_scenario,
    &pipeline_scenario,
    &wavefront_scenario,
    &tree_scenario,
    &stencil_scenario,
    &fft_scenario,
    &random_scenario,
    &graph_scenario,
#ifdef HAVE_FLAC
    &flac_scenario,
    &flac_frames_scenario,
#endif
#ifdef HAVE_DITHER
    &dither_scenario,
#endif
    NULL,
};

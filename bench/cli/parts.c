#include "part.h"

#include "claims/claims.h"
#include "cli/commands.h"
#include "costs/costs.h"
#include "measure/sweep.h"
#include "timeline/timeline.h"
#include "workloads/workloads.h"

#include <string.h>

/* clang-format off */
const part *const all_parts[] = {
    &sweep_part,
    &workloads_part,
    &counters_part,
    &timeline_part,
    &probe_part,
    &claims_part,
    NULL,
};

const command *const all_commands[] = {
    &run_command,
    &costs_command,
    &claims_command,
    &report_command,
    &compare_command,
    &apply_command,
    &machine_command,
    &list_command,
    NULL,
};
/* clang-format on */

const part *part_named(const char *name)
{
    const part *const *p = all_parts;
    while (*p && !((*p)->name && strcmp((*p)->name, name) == 0))
        p++;
    return *p;
}

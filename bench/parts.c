#include "part.h"

#include "cli/commands.h"
#include "measure/sweep.h"

/* clang-format off */
const part *const all_parts[] = {
    &sweep_part,
    &counters_part,
    NULL,
};

const command *const all_commands[] = {
    &run_command,
    &report_command,
    &compare_command,
    &machine_command,
    &list_command,
    NULL,
};
/* clang-format on */

#include "part.h"

const part *const all_parts[] = {
    NULL,
};

const command *const all_commands[] = {
    NULL,
};

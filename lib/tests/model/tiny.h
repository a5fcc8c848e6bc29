/* What tuning.h includes last. With these sizes a few jobs fill each queue, and a few steps reach
 * each slow path. The seed picks the rest. */
#ifndef WEFT_MODEL_TINY_H
#define WEFT_MODEL_TINY_H

#include "model.h"

#undef DEQUE_SLOTS
#define DEQUE_SLOTS 4
#undef RING_SLOTS
#define RING_SLOTS 4
#undef POLL_SLOTS
#define POLL_SLOTS 2
#undef QUEUE_BLOCK_TASKS
#define QUEUE_BLOCK_TASKS 2
#undef QUEUE_SPARE_BLOCKS
#define QUEUE_SPARE_BLOCKS 1
#undef QUEUE_BATCH
#define QUEUE_BATCH 3
#undef RANGES_PER_WORKER
#define RANGES_PER_WORKER 2
#undef VAIN_POLLS
#define VAIN_POLLS 1
#undef NEAR_VICTIMS
#define NEAR_VICTIMS 2
#undef FAR_VICTIMS
#define FAR_VICTIMS 1
#undef BRIEF_POLLS
#define BRIEF_POLLS 2
#undef MOST_HUNGER
#define MOST_HUNGER 8
#undef MOST_RESTRAINT
#define MOST_RESTRAINT 3
#undef WORKERS_PER_SEARCHER
#define WORKERS_PER_SEARCHER 3
#undef FEWEST_SEARCHERS
#define FEWEST_SEARCHERS 2
#undef MUTEX_PAUSES
#define MUTEX_PAUSES 2
#undef MUTEX_SPIN_NS
#define MUTEX_SPIN_NS 50
#undef CHANNEL_LOOKS
#define CHANNEL_LOOKS 2
#undef THREAD_PAUSES
#define THREAD_PAUSES 2

#undef LEASE_STEPS
#define LEASE_STEPS model_tuning.lease_steps
#undef SLOW_STEP_NS
#define SLOW_STEP_NS model_tuning.slow_step_ns
#undef TICK_NS
#define TICK_NS model_tuning.tick_ns
#undef CHOICES_PER_TURN
#define CHOICES_PER_TURN model_tuning.choices_per_turn
#undef FORCE_NS
#define FORCE_NS model_tuning.force_ns
#undef SPIN_NS
#define SPIN_NS model_tuning.spin_ns
#undef FRAME_NS
#define FRAME_NS model_tuning.frame_ns
#undef LATCHED_ENDS_NS
#define LATCHED_ENDS_NS (-COARSE_CLOCK_LEAD)
#undef POLLING_LEASE_STEPS
#define POLLING_LEASE_STEPS 4
#undef HUNGRY_LOOKS
#define HUNGRY_LOOKS 2
#undef SIGNALS_TO_UNWATCH
#define SIGNALS_TO_UNWATCH model_tuning.signals_to_unwatch

#endif

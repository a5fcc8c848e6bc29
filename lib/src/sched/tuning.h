/* Every size and time that was chosen for speed, with its reason. None is needed for
 * correctness, and the interleaving checker replaces most with tiny ones. */
#ifndef WEFT_TUNING_H
#define WEFT_TUNING_H

/* ---- Sizes, in entries. What does not fit takes a slower way. ---- */

/* A worker's deque: deeper than most recursions, and 16 KiB. */
#define DEQUE_SLOTS 256
/* Each ring: enough for thieves to keep busy while its owner is in one task. */
#define RING_SLOTS 128
/* Polled fibers of a worker. Each choice may read all their words. */
#define POLL_SLOTS 64
/* A block of a queue: one allocation for this many tasks, and so many blocks kept for reuse. */
#define QUEUE_BLOCK_TASKS 256
#define QUEUE_SPARE_BLOCKS 256
/* The most tasks that one closing of a queue's latch takes. */
#define QUEUE_BATCH 32
/* Submitted jobs are taken in batches small enough to leave this many for each worker. */
#define BATCHES_PER_WORKER 4
/* Ranges for each worker in a loop with no stated batch: enough to even out unequal ones. */
#define RANGES_PER_WORKER 8

/* ---- Sharing ---- */

/* Pushes and waits between two looks at whether sharing still pays. A look reads the clock. */
#define LEASE_STEPS 16
/* Likewise after a theft from a worker that polls: a thief that has to ask waits a whole task. */
#define POLLING_LEASE_STEPS 128
/* Where steps are further apart than this, sharing costs under 1%, and so goes on. */
#define SLOW_STEP_NS 2000

/* ---- Fairness ---- */

/* The monitor's period. Each tick takes some microseconds from one core. */
#define TICK_NS 4000000
/* Choices between two that go out of turn. */
#define CHOICES_PER_TURN 128
/* Ticks after which a buried task goes out of turn: the fewest that span a whole period. */
#define OVERDUE_TICKS 2
/* Boundaries, or turns, with no new polled fiber before all are evicted. */
#define VAIN_POLLS 4

/* ---- Searching. A poll is one pause, the worker's own sources and one victim. ---- */

/* Victims that a thief tries in order, before as many as FAR_VICTIMS at random. */
#define NEAR_VICTIMS 8
#define FAR_VICTIMS 4
/* Polls before a searcher registers, asks, and takes fibers: a few round trips between cores. */
#define BRIEF_POLLS 16
/* Each so many nanoseconds that moving a fiber takes excuse one idle poll for each task. */
#define MOVE_NS_PER_POLL 80
/* Polls of hunger before a thief takes fibers at once: at first, and after many vain tries. */
#define LEAST_HUNGER 4
#define MOST_HUNGER 1024
/* Looks that a hungry thief makes before it counts them as a vain try. */
#define HUNGRY_LOOKS 64
/* The most polls that a thief lets pass before it steals at all. */
#define MOST_RESTRAINT 63
/* Work that ends sooner than this was not worth a steal: about three moves of a far line. */
#define STEAL_NS 200
/* It counts against stealing only if its owner has meanwhile run this many jobs itself. */
#define JOBS_OF_A_BUSY_OWNER 4
/* Reading the clock costs about as much as a steal or a poll, so only some do. */
#define STEALS_PER_TIMING 4
#define POLLS_PER_CLOCK_READING 4
/* A worker that has not answered for this long is forced: about what a heavy fence costs. */
#define FORCE_NS 5000
/* The longest search: about twice what it costs to sleep and be woken. */
#define SPIN_NS 50000
/* The shortest, where searches have been in vain. */
#define SHORTEST_SPIN_NS (SPIN_NS / 50)
/* Searchers at once, for each so many workers, and at least. More only slow their victims. */
#define WORKERS_PER_SEARCHER 8
#define FEWEST_SEARCHERS 4

/* ---- The main thread ---- */

/* How long after weft_run the stand-in leaves background work alone: any frame is shorter. */
#define FRAME_NS 1000000000
/* How long the stand-in puts off freeing memory, once a run has been in its way. */
#define TRIM_RETRY_NS 1000000000

/* ---- Primitives ---- */

/* The most pauses between two tries of a mutex, and how long a job tries before it parks. Each
 * job that parks may cost a stack, so a holder that loses its core for 4 ms costs 200. */
#define MUTEX_PAUSES 64
#define MUTEX_SPIN_NS 20000
/* Pauses before a caller looks at a channel again, doubled for each look, and looks before it
 * parks. The other end meanwhile moves several items in lines of its own. */
#define CHANNEL_PAUSES 4
#define CHANNEL_LOOKS 6
/* Signals that wake nobody before an address is unwatched again. Watching costs a heavy fence. */
#define SIGNALS_TO_UNWATCH 1024
/* How long jobs that a wait runs go on taking their counter's latch, once that has been needed.
 * Each return to that costs a heavy fence, and frames are shorter. */
#define LATCHED_ENDS_NS 100000000
/* Pauses before a plain thread sleeps in a wait. */
#define THREAD_PAUSES 64

#ifdef WEFT_TUNING_HEADER
#include WEFT_TUNING_HEADER
#endif

#endif

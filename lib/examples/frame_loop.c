/* A frame loop that simulates frame N + 1 while it renders frame N, written twice:
 * on two threads that meet at a barrier, and as jobs. Both present the same frames.
 *
 * Rendering costs more than simulating here. With threads, the simulation thread
 * idles at the barrier and a third core is of no use. With jobs, every worker
 * takes what is ready, and only the present step is tied to the main thread. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <weft.h>

enum { FRAMES = 60, PARTICLES = 256, WIDTH = 64, HEIGHT = 64 };

/* ---- The game ---- */

typedef struct world {
    struct particle {
        int x, y, dx, dy;
    } particles[PARTICLES];
} world;

/* Simulation reads `now` and writes `next`, and rendering reads `now`, so they can overlap. */
typedef struct game {
    world *now, *next;
    world worlds[2];
    uint32_t image[HEIGHT][WIDTH];
    uint64_t screen; /* a digest of all that was presented, in place of a window */
} game;

static void start_game(game *g)
{
    *g = (game){.now = &g->worlds[0], .next = &g->worlds[1]};
    for (int i = 0; i < PARTICLES; i++)
        g->now->particles[i] = (struct particle){i * 7 % WIDTH, i * 13 % HEIGHT, i % 3, i % 5};
}

static void move_particles(size_t begin, size_t end, void *arg)
{
    game *g = arg;
    for (size_t i = begin; i < end; i++) {
        struct particle p = g->now->particles[i];
        p.x = (p.x + p.dx) % WIDTH;
        p.y = (p.y + p.dy) % HEIGHT;
        g->next->particles[i] = p;
    }
}

static uint32_t light_at(const world *w, int x, int y)
{
    uint32_t light = 0;
    for (const struct particle *p = w->particles; p < w->particles + PARTICLES; p++)
        light += 4096 / (1 + (p->x - x) * (p->x - x) + (p->y - y) * (p->y - y));
    return light;
}

static void draw_rows(size_t begin, size_t end, void *arg)
{
    game *g = arg;
    for (size_t y = begin; y < end; y++)
        for (int x = 0; x < WIDTH; x++)
            g->image[y][x] = light_at(g->now, x, (int)y);
}

/* Window systems want this on the main thread. */
static void present(void *arg)
{
    game *g = arg;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            g->screen = g->screen * 31 + g->image[y][x];
}

static void flip(game *g)
{
    world *shown = g->now;
    g->now = g->next;
    g->next = shown;
}

/* ---- Two threads and a barrier ---- */

static pthread_barrier_t frame_barrier;

static void *simulation_thread(void *g)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        move_particles(0, PARTICLES, g);
        pthread_barrier_wait(&frame_barrier); /* both have finished the frame */
        pthread_barrier_wait(&frame_barrier); /* the worlds are flipped */
    }
    return NULL;
}

static int play_on_threads(game *g)
{
    pthread_t simulation;
    pthread_barrier_init(&frame_barrier, NULL, 2);
    int error = pthread_create(&simulation, NULL, simulation_thread, g);
    if (error != 0)
        return -error;
    for (int frame = 0; frame < FRAMES; frame++) {
        draw_rows(0, HEIGHT, g);
        present(g);
        pthread_barrier_wait(&frame_barrier);
        flip(g);
        pthread_barrier_wait(&frame_barrier);
    }
    pthread_join(simulation, NULL);
    pthread_barrier_destroy(&frame_barrier);
    return 0;
}

/* ---- Jobs ---- */

static void simulate(void *g)
{
    weft_for(PARTICLES, 0, WEFT_PRIORITY_NORMAL, move_particles, g);
}

/* The frame's critical path, hence its priority. */
static void render(void *g)
{
    weft_for(HEIGHT, 1, WEFT_PRIORITY_HIGH, draw_rows, g);
    weft_job job = {
        .fn = present, .arg = g, .priority = WEFT_PRIORITY_HIGH, .flags = WEFT_JOB_MAIN_THREAD};
    weft_counter presented = {0};
    weft_kick(&job, &presented);
    weft_wait(&presented, 0);
}

static void frame_loop(void *g)
{
    const weft_job systems[] = {
        {.fn = simulate, .arg = g, .name = "simulate"},
        {.fn = render, .arg = g, .name = "render", .priority = WEFT_PRIORITY_HIGH},
    };
    for (int frame = 0; frame < FRAMES; frame++) {
        weft_counter done = {0};
        weft_kick_batch(systems, 2, &done);
        weft_wait(&done, 0);
        flip(g);
    }
}

static int play_as_jobs(game *g)
{
    weft_scheduler *scheduler;
    int error = weft_create(&scheduler, NULL);
    if (error != 0)
        return error;
    error = weft_run(scheduler, frame_loop, g);
    weft_destroy(scheduler);
    return error;
}

/* ---- Both ---- */

static bool play(const char *design, int (*loop)(game *), game *g)
{
    start_game(g);
    int64_t start = weft_now();
    int error = loop(g);
    if (error != 0)
        fprintf(stderr, "%s: %s\n", design, strerror(-error));
    else
        printf("%-8s %.2f ms a frame, digest %016" PRIx64 "\n", design,
               (double)(weft_now() - start) / FRAMES / 1e6, g->screen);
    return error == 0;
}

int main(void)
{
    static game on_threads, as_jobs;
    bool played =
        play("threads", play_on_threads, &on_threads) && play("jobs", play_as_jobs, &as_jobs);
    return played && on_threads.screen == as_jobs.screen ? 0 : 1;
}

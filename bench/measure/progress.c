#include "measure/progress.h"

#include "support/fail.h"
#include "support/system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };
/* A terminal that redraws takes a core from the next sample, so not too often. */
static const double TERMINAL_PERIOD_S = 0.5;
static const double PLAIN_PERIOD_S = 5;

progress progress_start(double expected_s)
{
    const char *term = getenv("TERM");
    return (progress){.terminal = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0),
                      .expected_s = expected_s,
                      .shown_s = -INFINITY,
                      .first_s = NAN};
}

/* The plan's guess counts as a twentieth of the run, so the measured pace soon takes over. */
static int seconds_left(const progress *p, double done, double now_s)
{
    const double prior = 0.05;
    double pace = (now_s - p->first_s + prior * p->expected_s) / (done - p->first_done + prior);
    return (int)fmin(ceil(pace * (1 - done)), 1e9);
}

static void draw_bar(double done, const char *status)
{
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(done * BAR_WIDTH) ? '#' : '.';
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    char *line = format_text("[%s] %s", bar, status);
    /* A line that wraps could not be drawn over. */
    show_status_line(line, size.ws_col > 0 ? size.ws_col - 1 : 79);
    free(line);
}

void progress_show(progress *p, double done, const char *label)
{
    double now_s = system_seconds();
    if (isnan(p->first_s)) {
        p->first_s = now_s;
        p->first_done = done;
    }
    if (now_s - p->shown_s < (p->terminal ? TERMINAL_PERIOD_S : PLAIN_PERIOD_S))
        return;
    p->shown_s = now_s;

    done = fmin(fmax(done, p->first_done), 1);
    int left = seconds_left(p, done, now_s);
    char *status =
        format_text("%3.0f%%  %d:%02d left  %s", done * 100, left / 60, left % 60, label);
    if (p->terminal)
        draw_bar(done, status);
    else
        fprintf(stderr, "%s\n", status);
    free(status);
}

/* The answer, on one screen. */
#ifndef BENCH_CLI_SCREEN_H
#define BENCH_CLI_SCREEN_H

#include "results/advice.h"

#include <stdio.h>

/* Of 50 lines, the rest say where the results go, and where they went. */
enum { SCREEN_LINES = 46, SCREEN_COLUMNS = 100 };

/* Its lines, which last. The caller frees the list. */
text_list answer_screen(const summary *s);
text_list advice_screen(const summary *s, const advice *a);

/* The processor, its cores and their distance. */
const char *machine_line(const summary *s);
/* How far apart the cores of a run on so many were, in that latency state. */
const char *latency_words(const summary *s, long cores, int state);

/* Whether these lines fit on the screen, beside so many others. */
bool fits_screen(const text_list *lines, size_t others);
void print_lines(const text_list *lines);

/* Adds a text, broken into lines at its spaces. */
void add_wrapped(text_list *lines, const char *text);

/* Collects what is printed to a stream, as lines. */
typedef struct capture {
    FILE *stream;
    char *text;
    size_t size;
} capture;

FILE *capture_begin(capture *c);
text_list capture_lines(capture *c); /* ends it */

#endif

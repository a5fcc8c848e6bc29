/* Pascal's triangle as a grid, in which each cell needs the one above and the one to its left.
 * Each row is a job that follows the progress of the row above. A last job, kicked after them
 * all, adds up the diagonal with a recursive join. */
#include <weft.h>

enum { SIZE = 60, STEP = 10 };

static struct row {
    _Alignas(64) weft_progress filled; /* in a line of its own, since another worker polls it */
    uint64_t cells[SIZE];
} rows[SIZE];

static void fill_row(void *arg)
{
    struct row *row = arg;
    for (uint64_t end = STEP; end <= SIZE; end += STEP) {
        if (row > rows)
            weft_progress_wait(&row[-1].filled, end);
        for (uint64_t x = end - STEP; x < end; x++)
            row->cells[x] = row == rows || x == 0 ? 1 : row[-1].cells[x] + row->cells[x - 1];
        weft_progress_set(&row->filled, end);
    }
}

typedef struct part {
    int begin, end;
    uint64_t sum;
} part;

static void add_diagonal(void *arg)
{
    part *whole = arg;
    int middle = (whole->begin + whole->end) / 2;
    if (middle == whole->begin) {
        whole->sum = rows[middle].cells[SIZE - 1 - middle];
        return;
    }
    part low = {whole->begin, middle, 0}, high = {middle, whole->end, 0};
    weft_join(add_diagonal, &low, add_diagonal, &high);
    whole->sum = low.sum + high.sum;
}

static void root(void *diagonal)
{
    weft_counter filled = {0}, added = {0};
    for (int y = 0; y < SIZE; y++)
        weft_kick(&(weft_job){.fn = fill_row, .arg = &rows[y]}, &filled);
    weft_kick_after(&filled, &(weft_job){.fn = add_diagonal, .arg = diagonal}, &added);
    weft_wait(&added, 0);
}

int main(void)
{
    weft_scheduler *scheduler;
    part diagonal = {0, SIZE, 0};
    if (weft_create(&scheduler, NULL) != 0 || weft_run(scheduler, root, &diagonal) != 0)
        return 1;
    weft_destroy(scheduler);
    printf("the diagonal adds up to %llu\n", (unsigned long long)diagonal.sum);
    return diagonal.sum == UINT64_C(1) << (SIZE - 1) ? 0 : 1;
}

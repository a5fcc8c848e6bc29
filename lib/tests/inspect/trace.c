/* Starting and stopping a trace. test_trace.py checks what one holds. */
#include "case.h"
#include "traffic.h"

static void stop_and_check_frame(void)
{
    FILE *out = open_temporary();
    CHECK(out != NULL);
    CHECK_OK(weft_trace_stop(scheduler, out));
    char *text = read_back(out);
    CHECK(strstr(text, "{\"traceEvents\":[") == text);
    CHECK(strcmp(text + strlen(text) - 3, "}}\n") == 0);
    free(text);
}

ANY_CASE(trace, reports_errors_and_can_start_again)
{
    CHECK_EQ(weft_trace_stop(scheduler, NULL), -EINVAL);
    CHECK_EQ(weft_trace_start(NULL, 0), -EINVAL);
    CHECK_EQ(weft_trace_stop(NULL, NULL), -EINVAL);
    CHECK_EQ(weft_trace_start(scheduler, SIZE_MAX), -ENOMEM);
    CHECK_EQ(weft_trace_start(scheduler, SIZE_MAX / (sizeof(size_t) > 4 ? 1024 : 64)), -ENOMEM);

    CHECK_OK(weft_trace_start(scheduler, 100));
    CHECK_EQ(weft_trace_start(scheduler, 100), -EBUSY);
    FILE *full = open_unwritable();
    CHECK(full != NULL);
    CHECK_EQ(weft_trace_stop(scheduler, full), -EIO);
    fclose(full);
    CHECK_EQ(weft_trace_stop(scheduler, NULL), -EINVAL);

    CHECK_OK(weft_trace_start(scheduler, 100));
    stop_and_check_frame();
}

ANY_CASE(trace, starts_and_stops_while_jobs_run)
{
    traffic t = {0};
    traffic_start(&t, scheduler);
    for (int round = 0; round < scaled(100); round++) {
        CHECK_OK(weft_trace_start(scheduler, round % 2 ? 5 : 200));
        traffic_await_progress(&t);
        stop_and_check_frame();
    }
    traffic_stop(&t);
}

static void compete_for_the_trace(void *balance)
{
    for (int round = 0; round < scaled(500); round++) {
        atomic_fetch_add((atomic_int *)balance, weft_trace_start(scheduler, 50) == 0);
        weft_yield();
        atomic_fetch_sub((atomic_int *)balance, weft_trace_stop(scheduler, NULL) == 0);
    }
}

JOB_CASE(trace, is_stopped_once_for_each_start_among_rivals)
{
    atomic_int balance = 0;
    run_many(8, compete_for_the_trace, &balance);
    CHECK_EQ(balance, 0);
    CHECK_EQ(weft_trace_stop(scheduler, NULL), -EINVAL);
}

ONE_CASE(trace, takes_memory_only_as_it_fills_and_ends_with_its_scheduler)
{
    skip_if(instrumented(), "the tool's own memory would count");
    start_scheduler((weft_config){.workers = 8});
    size_t mapped = mapped_bytes(), resident = resident_bytes();
    CHECK_OK(weft_trace_start(scheduler, 0));
    CHECK_LE(resident_bytes(), resident + (4 << 20));
    CHECK_LT(mapped + (256 << 20), mapped_bytes());
    finish_scheduler();
    CHECK_LE(mapped_bytes(), mapped + (128 << 20)); /* threads may have been given heaps */
}

static void look_into_the_parents_scheduler(void *unused)
{
    (void)unused;
    CHECK_EQ(weft_trace_stop(scheduler, NULL), -ECHILD);
    CHECK_EQ(weft_trace_start(scheduler, 0), -ECHILD);
    CHECK_EQ(weft_dump(scheduler, stderr), -ECHILD);
}

ONE_CASE(trace, and_the_dump_fail_at_once_after_a_fork)
{
    skip_if(ON_WINDOWS, "there is no fork");
    start_scheduler((weft_config){.workers = 1});
    CHECK_OK(weft_trace_start(scheduler, 100));
    check_child_succeeds(look_into_the_parents_scheduler, NULL);
    CHECK_OK(weft_trace_stop(scheduler, NULL));
    finish_scheduler();
}

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;

/**
 * The interpreter: tasks that counters release onto virtual threads, which costs less than threads
 * that block. An edge to the same or an earlier task leads into the next lap.
 */
final class Flow {
  /** Gives the output of a task. */
  interface Body {
    long run(int task, long lap);
  }

  private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

  // The words of a task's line in `cells`. Its output is the first.
  private static final int LAP = 1;
  private static final int MISSING = 2;

  private final long laps;
  private final int[][] inputs;
  private final int[][] outputs;
  private final long[] cells;
  private final int[] sources;
  private final CountDownLatch sinks;
  private Body body;

  Flow(long laps, int[][] inputs) {
    final int tasks = inputs.length;
    this.laps = laps;
    this.inputs = inputs;
    outputs = new int[tasks][];
    cells = new long[tasks * Work.LINE_WORDS];
    int[] readers = new int[tasks];
    for (int task = 0; task < tasks; task++) {
      for (int input : inputs[task]) {
        readers[input]++;
        cells[task * Work.LINE_WORDS + MISSING] += input < task ? 1 : 0;
      }
    }
    Arrays.setAll(outputs, task -> new int[readers[task]]);
    for (int task = tasks - 1; task >= 0; task--) {
      for (int input : inputs[task]) {
        outputs[input][--readers[input]] = task;
      }
    }
    sources = IntStream.range(0, tasks).filter(t -> cells[t * Work.LINE_WORDS + MISSING] == 0)
        .toArray();
    sinks = new CountDownLatch((int) IntStream.range(0, tasks).filter(this::isSink).count());
  }

  long output(int task) {
    return cells[task * Work.LINE_WORDS];
  }

  long sumOfInputs(int task) {
    long sum = 0;
    for (int input : inputs[task]) {
      sum += output(input);
    }
    return sum;
  }

  void run(boolean parallel, Body body) {
    this.body = body;
    if (parallel) {
      for (int source : sources) {
        start(source);
      }
      Tasks.await(sinks);
    }
    for (long lap = 0; !parallel && lap < laps; lap++) {
      for (int task = 0; task < inputs.length; task++) {
        cells[task * Work.LINE_WORDS] = body.run(task, lap);
      }
    }
  }

  private boolean isSink(int task) {
    return outputs[task][outputs[task].length - 1] <= task;
  }

  /** Returns one task that this one has released, or -1. Any others get virtual threads. */
  private int runReleased(int task) {
    long lap = cells[task * Work.LINE_WORDS + LAP]++;
    cells[task * Work.LINE_WORDS + MISSING] = inputs[task].length;
    cells[task * Work.LINE_WORDS] = body.run(task, lap);
    int kept = -1;
    for (int next : outputs[task]) {
      if ((next > task || lap + 1 < laps)
          && (long) CELL.getAndAdd(cells, next * Work.LINE_WORDS + MISSING, -1L) == 1) {
        if (kept >= 0) {
          start(kept);
        }
        kept = next;
      }
    }
    if (lap + 1 == laps && isSink(task)) {
      sinks.countDown();
    }
    return kept;
  }

  private void start(int first) {
    Thread.startVirtualThread(() -> {
      for (int task = first; task >= 0; ) {
        task = runReleased(task);
      }
    });
  }
}

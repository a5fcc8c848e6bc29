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

  // An array is not aligned to cache lines, so tasks lie two lines apart in `cells`.
  private static final int STRIDE = 2 * Work.LINE_WORDS;

  // The words of a task there. Its output is the first.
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
    cells = new long[tasks * STRIDE];
    int[] readers = new int[tasks];
    for (int task = 0; task < tasks; task++) {
      for (int input : inputs[task]) {
        readers[input]++;
        cells[task * STRIDE + MISSING] += input < task ? 1 : 0;
      }
    }
    Arrays.setAll(outputs, task -> new int[readers[task]]);
    for (int task = tasks - 1; task >= 0; task--) {
      for (int input : inputs[task]) {
        outputs[input][--readers[input]] = task;
      }
    }
    sources = IntStream.range(0, tasks).filter(t -> cells[t * STRIDE + MISSING] == 0)
        .toArray();
    sinks = new CountDownLatch((int) IntStream.range(0, tasks).filter(this::isSink).count());
  }

  long output(int task) {
    return cells[task * STRIDE];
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
        cells[task * STRIDE] = body.run(task, lap);
      }
    }
  }

  private boolean isSink(int task) {
    return outputs[task][outputs[task].length - 1] <= task;
  }

  /** True for a task's last input, which the first load spares a locked instruction. */
  private boolean arrive(int counter) {
    return (long) CELL.getAcquire(cells, counter) == 1
        || (long) CELL.getAndAdd(cells, counter, -1L) == 1;
  }

  /** Returns one task that this one has released, or -1. Any others get virtual threads. */
  private int runReleased(int task) {
    long lap = cells[task * STRIDE + LAP]++;
    cells[task * STRIDE + MISSING] = inputs[task].length;
    cells[task * STRIDE] = body.run(task, lap);
    int kept = -1;
    for (int next : outputs[task]) {
      if ((next > task || lap + 1 < laps) && arrive(next * STRIDE + MISSING)) {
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

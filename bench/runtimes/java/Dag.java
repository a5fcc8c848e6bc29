import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.IntBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;

/** The interpreter of graphs that come as data: docs/extending.md has their format. */
final class Dag extends Graph {
  private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

  // The words of a task's line in `cells`. Its output is the first.
  private static final int LAP = 1;
  private static final int MISSING = 2;

  private final int counted;
  private final int columns;
  private final float[] weights;
  private final int[][] inputs;
  private final int[][] outputs;
  private final long[] cells;
  private final int[] sources;
  private final CountDownLatch sinks;

  Dag(Work work, IntBuffer data) {
    super(work);
    final int tasks = data.get();
    counted = data.get();
    columns = Math.max(data.get(), 1);
    weights = new float[tasks];
    inputs = new int[tasks][];
    outputs = new int[tasks][];
    cells = new long[tasks * Work.LINE_WORDS];
    int[] readers = new int[tasks];
    for (int task = 0; task < tasks; task++) {
      weights[task] = Float.intBitsToFloat(data.get());
      inputs[task] = new int[data.get()];
      data.get(inputs[task]);
      for (int input : inputs[task]) {
        readers[input]++;
        cells[task * Work.LINE_WORDS + MISSING] += input < task ? 1 : 0;
      }
    }
    for (int task = tasks - 1; task >= 0; task--) {
      for (int input : inputs[task]) {
        outputs[input] = outputs[input] == null ? new int[readers[input]] : outputs[input];
        outputs[input][--readers[input]] = task;
      }
    }
    sources = IntStream.range(0, tasks).filter(t -> cells[t * Work.LINE_WORDS + MISSING] == 0)
        .toArray();
    sinks = new CountDownLatch((int) IntStream.range(0, tasks).filter(this::isSink).count());
  }

  private boolean isSink(int task) {
    return outputs[task][outputs[task].length - 1] <= task;
  }

  private void compute(int task, long lap) {
    long value = work.seed + task;
    for (int input : inputs[task]) {
      value += cells[input * Work.LINE_WORDS];
    }
    work.touch(task % columns);
    long size = (long) ((double) weights[task] * work.size(lap * weights.length + task, 0));
    cells[task * Work.LINE_WORDS] = Work.scramble(Work.kernel(value, size + work.added));
  }

  /** Returns one task that this one has released, or -1. Any others get virtual threads. */
  private int runReleased(int task) {
    long lap = cells[task * Work.LINE_WORDS + LAP]++;
    cells[task * Work.LINE_WORDS + MISSING] = inputs[task].length;
    compute(task, lap);
    int kept = -1;
    for (int next : outputs[task]) {
      if ((next > task || lap + 1 < work.length)
          && (long) CELL.getAndAdd(cells, next * Work.LINE_WORDS + MISSING, -1L) == 1) {
        if (kept >= 0) {
          start(kept);
        }
        kept = next;
      }
    }
    if (lap + 1 == work.length && isSink(task)) {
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

  @Override
  long run(boolean parallel) {
    if (parallel) {
      for (int source : sources) {
        start(source);
      }
      Tasks.await(sinks);
    }
    for (long lap = 0; !parallel && lap < work.length; lap++) {
      for (int task = 0; task < weights.length; task++) {
        compute(task, lap);
      }
    }
    long digest = 0;
    for (int task = 0; task < weights.length; task++) {
      digest += cells[task * Work.LINE_WORDS];
    }
    return digest;
  }

  @Override
  long segments() {
    return work.length * counted;
  }
}

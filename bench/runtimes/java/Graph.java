import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A graph that is ready to run once. All but the tree go through the interpreter. */
final class Graph {
  /** Gives the digest. */
  interface Run {
    long digest(boolean parallel);
  }

  final long segments;
  final Run run;

  private Graph(long segments, Run run) {
    this.segments = segments;
    this.run = run;
  }

  private static Flow wire(long laps, int tasks, IntFunction<IntStream> inputsOf) {
    int[][] inputs = new int[tasks][];
    Arrays.setAll(inputs, task -> inputsOf.apply(task).filter(input -> input >= 0).toArray());
    return new Flow(laps, inputs);
  }

  private static long sumOfOutputs(Flow flow, int tasks) {
    long sum = 0;
    for (int task = 0; task < tasks; task++) {
      sum += flow.output(task);
    }
    return sum;
  }

  /** A last task joins each step, and its output is what the step carries over. */
  static Graph forkJoin(Work w) {
    final int join = w.tasks;
    Flow flow = wire(w.length, join + 1,
        t -> t < join ? IntStream.of(join) : IntStream.range(0, t));
    return new Graph(w.length * w.tasks, parallel -> {
      flow.run(parallel, (task, step) -> task == join ? flow.output((int) (step % join))
          : w.segment(task, step,
              flow.output(task) + (step == 0 ? w.seed : flow.output(join)) + task));
      return sumOfOutputs(flow, w.tasks);
    });
  }

  /** A lap has an item for each place of a stage: its buffer, and the one that it works on. */
  static Graph pipeline(Work w) {
    final int stages = w.tasks;
    final int items = w.buffer + 1;
    final int tasks = stages * items;
    Flow flow = wire((w.length + items - 1) / items, tasks, t -> IntStream.of(
        (t + tasks - stages) % tasks,
        t % stages > 0 ? t - 1 : -1,
        (t + 1) % stages > 0 ? t + 1 : -1));
    return new Graph(w.length * stages, parallel -> {
      flow.run(parallel, (task, lap) -> {
        int stage = task % stages;
        long item = lap * items + task / stages;
        long state = flow.output(task < stages ? task + tasks - stages : task - stages);
        long input = stage == 0 ? w.seed + item : flow.output(task - 1);
        return item < w.length ? w.segment(stage, item, state + input) : state;
      });
      return flow.output(tasks - 1);
    });
  }

  /** A lap has a head and then a tail for each lane. */
  static Graph wavefront(Work w) {
    final int tasks = 2 * w.tasks;
    Flow flow = wire((w.length + w.tasks - 1) / w.tasks, tasks,
        t -> t % 2 == 0 ? IntStream.of(t + 1) : IntStream.of(t - 1, (t + tasks - 2) % tasks));
    return new Graph(w.length, parallel -> {
      flow.run(parallel, (task, lap) -> {
        long iteration = lap * w.tasks + task / 2;
        long size = w.size(0, iteration);
        if (iteration >= w.length) {
          return task % 2 == 0 ? 0 : flow.sumOfInputs(task);
        } else if (task % 2 == 1) {
          return Work.scramble(Work.kernel(flow.sumOfInputs(task), size / w.tasks));
        }
        w.touch(task / 2);
        return Work.kernel(w.seed + iteration, size - size / w.tasks + w.added);
      });
      return flow.output(tasks - 1);
    });
  }

  private static long sum(Work w, long repeat, long carry, int begin, int end, boolean parallel) {
    if (parallel && end - begin > 1) {
      int middle = begin + (end - begin) / 2;
      return Tasks.sum(
          () -> sum(w, repeat, carry, begin, middle, true),
          () -> sum(w, repeat, carry, middle, end, true));
    }
    long sum = 0;
    for (int leaf = begin; leaf < end; leaf++) {
      sum += w.segment(leaf, repeat, carry + leaf);
    }
    return sum;
  }

  static Graph tree(Work w) {
    return new Graph(w.length * w.tasks, parallel -> {
      long carry = w.seed;
      for (long repeat = 0; repeat < w.length; repeat++) {
        carry = sum(w, repeat, carry, 0, w.tasks, parallel);
      }
      return carry;
    });
  }

  /** The format is in docs/extending.md. */
  static Graph fromData(Work w, IntBuffer data) {
    final int tasks = data.get();
    final int counted = data.get();
    final int columns = Math.max(data.get(), 1);
    float[] weights = new float[tasks];
    int[][] inputs = new int[tasks][];
    for (int task = 0; task < tasks; task++) {
      weights[task] = Float.intBitsToFloat(data.get());
      inputs[task] = new int[data.get()];
      data.get(inputs[task]);
    }
    Flow flow = new Flow(w.length, inputs);
    return new Graph(w.length * counted, parallel -> {
      flow.run(parallel, (task, lap) -> {
        w.touch(task % columns);
        long size = (long) ((double) weights[task] * w.size(lap * tasks + task, 0));
        return Work.scramble(Work.kernel(w.seed + task + flow.sumOfInputs(task), size + w.added));
      });
      return sumOfOutputs(flow, tasks);
    });
  }
}

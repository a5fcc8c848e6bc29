import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.IntConsumer;

/** A graph that is ready to run once, and the four that are code. Both forms give its digest. */
abstract class Graph {
  final Work work;
  /** A line for each task. */
  final long[] states;

  Graph(Work work) {
    this.work = work;
    states = new long[work.tasks * Work.LINE_WORDS];
  }

  abstract long run(boolean parallel);

  long segments() {
    return work.length * work.tasks;
  }

  static List<BlockingQueue<Long>> queues(int count, int capacity) {
    List<BlockingQueue<Long>> all = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      all.add(new ArrayBlockingQueue<>(capacity));
    }
    return all;
  }

  static final class ForkJoin extends Graph {
    ForkJoin(Work work) {
      super(work);
    }

    private long step(long step, long carry, boolean parallel) {
      IntConsumer run = task -> {
        int own = task * Work.LINE_WORDS;
        states[own] = work.segment(task, step, states[own] + carry + task);
      };
      if (parallel) {
        Tasks.together(work.tasks, run);
      } else {
        for (int task = 0; task < work.tasks; task++) {
          run.accept(task);
        }
      }
      return states[(int) (step % work.tasks) * Work.LINE_WORDS];
    }

    @Override
    long run(boolean parallel) {
      long carry = work.seed;
      for (long step = 0; step < work.length; step++) {
        carry = step(step, carry, parallel);
      }
      long digest = 0;
      for (long state : states) {
        digest += state;
      }
      return digest;
    }
  }

  static final class Pipeline extends Graph {
    private final List<BlockingQueue<Long>> edges;

    Pipeline(Work work) {
      super(work);
      edges = queues(work.tasks, work.buffer);
    }

    private long advance(int stage, long item, long input) {
      int own = stage * Work.LINE_WORDS;
      states[own] = work.segment(stage, item, states[own] + input);
      return states[own];
    }

    private void runStage(int stage) {
      for (long item = 0; item < work.length; item++) {
        long input = stage == 0 ? work.seed + item : Tasks.take(edges.get(stage));
        long output = advance(stage, item, input);
        if (stage + 1 < work.tasks) {
          Tasks.put(edges.get(stage + 1), output);
        }
      }
    }

    @Override
    long run(boolean parallel) {
      if (parallel) {
        Tasks.together(work.tasks, this::runStage);
      }
      for (long item = 0; !parallel && item < work.length; item++) {
        long value = work.seed + item;
        for (int stage = 0; stage < work.tasks; stage++) {
          value = advance(stage, item, value);
        }
      }
      return states[(work.tasks - 1) * Work.LINE_WORDS];
    }
  }

  static final class Wavefront extends Graph {
    private final List<BlockingQueue<Long>> carried;

    Wavefront(Work work) {
      super(work);
      carried = queues(work.tasks, 1);
    }

    private long head(long iteration) {
      long size = work.size(0, iteration);
      work.touch((int) (iteration % work.tasks));
      return Work.kernel(work.seed + iteration, size - size / work.tasks + work.added);
    }

    private long tail(long iteration, long input) {
      return Work.scramble(Work.kernel(input, work.size(0, iteration) / work.tasks));
    }

    private void runLane(int lane) {
      for (long i = lane; i < work.length; i += work.tasks) {
        long output = tail(i, head(i) + Tasks.take(carried.get(lane)));
        Tasks.put(carried.get((lane + 1) % work.tasks), output);
      }
    }

    @Override
    long run(boolean parallel) {
      long state = 0;
      if (parallel) {
        Tasks.put(carried.get(0), state);
        Tasks.together(work.tasks, this::runLane);
        return Tasks.take(carried.get((int) (work.length % work.tasks)));
      }
      for (long i = 0; i < work.length; i++) {
        state = tail(i, head(i) + state);
      }
      return state;
    }

    @Override
    long segments() {
      return work.length;
    }
  }

  static final class Tree extends Graph {
    Tree(Work work) {
      super(work);
    }

    private long sum(long repeat, long carry, int begin, int end, boolean parallel) {
      if (parallel && end - begin > 1) {
        int middle = begin + (end - begin) / 2;
        return Tasks.sum(
            () -> sum(repeat, carry, begin, middle, true),
            () -> sum(repeat, carry, middle, end, true));
      }
      long sum = 0;
      for (int leaf = begin; leaf < end; leaf++) {
        sum += work.segment(leaf, repeat, carry + leaf);
      }
      return sum;
    }

    @Override
    long run(boolean parallel) {
      long carry = work.seed;
      for (long repeat = 0; repeat < work.length; repeat++) {
        carry = sum(repeat, carry, 0, work.tasks, parallel);
      }
      return carry;
    }
  }
}

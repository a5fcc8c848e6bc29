import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.LongBinaryOperator;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;

/** The kernels of bench/runner/kernels.h, on virtual threads. */
final class Kernels {
  static final String[] NAMES = {
    "fib", "skynet", "unbalanced-tree", "queens", "senders-1", "senders-4"
  };

  private Kernels() {}

  /** Each call of the result makes one run, and returns how many operations that was. */
  static LongSupplier named(String name, long size) {
    switch (name) {
      case "fib":
        long[] numbers = {0, 1};
        for (int i = 0; i < size; i++) {
          numbers = new long[] {numbers[1], numbers[0] + numbers[1]};
        }
        return checked(numbers[1] - 1, numbers[0], () -> fib(size));
      case "skynet":
        return new Tree(
            node -> node % 8 > 0 ? 10 : 0,
            (node, i) -> (node / 8 * 10 + i) * 8 + node % 8 - 1,
            node -> node / 8).from(size);
      case "unbalanced-tree":
        return new Tree(
            node -> node >>> 32 == 0 ? node : node >>> 48 < 16220 ? 4 : 0,
            (node, i) -> Work.hash(node + i + 1) | 1L << 32,
            node -> node >>> 48).from(size);
      case "queens":
        return new Tree(
            node -> Long.bitCount(places(node)),
            Kernels::withQueen,
            node -> (node & 0xffff) == 0 ? 1 : 0).from((1L << size) - 1);
      case "senders-1":
      case "senders-4":
        return channel((int) size, 20000);
      default:
        throw new IllegalArgumentException("there is no probe '" + name + "' here");
    }
  }

  private static LongSupplier checked(long operations, long expected, LongSupplier run) {
    return () -> {
      if (run.getAsLong() != expected) {
        throw new IllegalStateException("the probe gave a wrong result");
      }
      return operations;
    };
  }

  private static long fib(long n) {
    return n < 2 ? n : Tasks.sum(() -> fib(n - 1), () -> fib(n - 2));
  }

  private static long places(long node) {
    return node & ~(node >> 16) & ~(node >> 32) & 0xffff;
  }

  private static long withQueen(long node, long place) {
    long left = places(node);
    for (long i = 0; i < place; i++) {
      left &= left - 1;
    }
    long queen = left & -left;
    return (node & 0xffff ^ queen) | ((node >> 16 | queen) << 1 & 0xffff) << 16
        | (node >> 32 | queen) >> 1 << 32;
  }

  private static LongSupplier channel(int senders, long count) {
    BlockingQueue<Long> items = new ArrayBlockingQueue<>(1024);
    return checked(senders * count, senders * count * (count + 1) / 2, () -> {
      long[] sum = {0};
      Tasks.together(senders + 1, party -> {
        for (long i = count; party > 0 && i > 0; i--) {
          Tasks.put(items, i);
        }
        for (long i = senders * count; party == 0 && i > 0; i--) {
          sum[0] += Tasks.take(items);
        }
      });
      return sum[0];
    });
  }

  private static final class Tree {
    private final LongUnaryOperator children;
    private final LongBinaryOperator child;
    private final LongUnaryOperator value;
    private long nodes;

    Tree(LongUnaryOperator children, LongBinaryOperator child, LongUnaryOperator value) {
      this.children = children;
      this.child = child;
      this.value = value;
    }

    private long plain(long node) {
      nodes++;
      long count = children.applyAsLong(node);
      long sum = count == 0 ? value.applyAsLong(node) : 0;
      for (long i = 0; i < count; i++) {
        sum += plain(child.applyAsLong(node, i));
      }
      return sum;
    }

    private long forked(long node, long begin, long end) {
      if (end - begin == 1) {
        long only = child.applyAsLong(node, begin);
        return forked(only, 0, children.applyAsLong(only));
      }
      long middle = (begin + end) / 2;
      return end == 0 ? value.applyAsLong(node)
          : Tasks.sum(() -> forked(node, begin, middle), () -> forked(node, middle, end));
    }

    LongSupplier from(long root) {
      long expected = plain(root);
      return checked(nodes, expected, () -> forked(root, 0, children.applyAsLong(root)));
    }
  }
}

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;

/** Forking and waiting with virtual threads. Nothing here is ever interrupted. */
final class Tasks {
  private Tasks() {}

  /** Runs task 0 itself, and each other on a virtual thread of its own. */
  static void together(int count, IntConsumer task) {
    CountDownLatch others = new CountDownLatch(count - 1);
    for (int i = 1; i < count; i++) {
      final int index = i;
      Thread.startVirtualThread(() -> {
        task.accept(index);
        others.countDown();
      });
    }
    task.accept(0);
    await(others);
  }

  /** Adds two results, of which the second comes from a new virtual thread. */
  static long sum(LongSupplier left, LongSupplier right) {
    long[] result = new long[1];
    Thread half = Thread.startVirtualThread(() -> result[0] = right.getAsLong());
    long own = left.getAsLong();
    try {
      half.join();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return own + result[0];
  }

  static void await(CountDownLatch latch) {
    try {
      latch.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static void put(BlockingQueue<Long> queue, long item) {
    try {
      queue.put(item);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static long take(BlockingQueue<Long> queue) {
    try {
      return queue.take();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}

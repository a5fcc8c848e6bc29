import com.google.gson.JsonObject;

/** A port of scenarios/kernel.c and scenarios/work.c. It is constant while a graph runs. */
final class Work {
  static final int LINE_WORDS = 8;
  private static final long GOLDEN = 0x9e3779b97f4a7c15L;

  // Were these final, the compiler would fold several steps of the kernel into one.
  private static long multiplier = 6364136223846793005L;
  private static long increment = 1442695040888963407L;

  final long seed;
  final long length;
  final long added;
  final int tasks;
  final int buffer;
  private final long iterations;
  private final long[] sizes;
  private final long[][] memory;

  /** With `brief`, the tasks are cut short, so that a warm-up makes many of them. */
  Work(JsonObject request, long length, boolean brief) {
    final JsonObject shape = request.getAsJsonObject("shape");
    final long most = brief ? 500 : Long.MAX_VALUE;
    this.length = length;
    seed = Long.parseUnsignedLong(request.get("seed").getAsString(), 16);
    added = Math.min(request.get("added_iterations").getAsLong(), most);
    iterations = Math.min(request.get("iterations").getAsLong(), most);
    tasks = shape.get("width").getAsInt() * request.get("cores").getAsInt();
    buffer = shape.get("buffer").getAsInt();
    sizes = new long[shape.get("imbalance").getAsDouble() > 1 ? 256 : 0];
    for (int i = 0; i < sizes.length; i++) {
      sizes[i] = Math.min(request.getAsJsonArray("sizes").get(i).getAsLong(), most);
    }
    int words = (shape.get("working_set").getAsInt() + 63) / 64 * LINE_WORDS;
    memory = new long[words > 0 ? tasks : 0][words];
  }

  /** Java has no instruction fence. The launcher keeps this out of line. */
  static long kernel(long value, long iterations) {
    for (long i = iterations; i > 0; i--) {
      value = value * multiplier + increment;
    }
    return value;
  }

  static long scramble(long value) {
    return value ^ value >>> 32;
  }

  static long hash(long value) {
    return scramble(value * GOLDEN) * GOLDEN;
  }

  long size(long task, long step) {
    return sizes.length == 0 ? iterations : sizes[(int) (hash(seed + step * tasks + task) >>> 56)];
  }

  void touch(int task) {
    if (memory.length > 0) {
      long[] own = memory[task];
      for (int i = 0; i < own.length; i += LINE_WORDS) {
        own[i]++;
      }
    }
  }

  long segment(int task, long step, long input) {
    touch(task);
    return scramble(kernel(input, size(task, step) + added));
  }
}

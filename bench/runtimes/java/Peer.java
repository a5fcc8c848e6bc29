import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.LongSupplier;

/** The Java peer: a runner that shares only the protocol of docs/extending.md with the harness. */
final class Peer {
  private static final int PROTOCOL = 1;
  private static final long QUIET_NS = 100_000_000;
  private static final long LONGEST_WARMUP_NS = 2_000_000_000;

  private Peer() {}

  private static JsonObject describe() {
    JsonObject own = JsonParser.parseString("{'name': 'java', 'fibers': true, 'graphs': true,"
        + " 'about': 'virtual threads', 'startup_ms': 700,"
        + " 'scenarios': ['fork-join', 'pipeline', 'wavefront', 'tree']}").getAsJsonObject();
    own.addProperty("version", System.getProperty("java.version"));
    JsonObject reply = new JsonObject();
    reply.addProperty("protocol", PROTOCOL);
    reply.add("executors", new JsonArray());
    reply.getAsJsonArray("executors").add(own);
    reply.add("probes", new JsonArray());
    for (String operation : Kernels.NAMES) {
      JsonObject probe = new JsonObject();
      probe.addProperty("operation", operation);
      probe.addProperty("implementation", "java");
      reply.getAsJsonArray("probes").add(probe);
    }
    return reply;
  }

  /** Java cannot bind its threads, so they are confined from outside. */
  private static void confine(JsonArray cpus) throws IOException, InterruptedException {
    StringJoiner list = new StringJoiner(",");
    for (JsonElement cpu : cpus) {
      list.add(cpu.getAsString());
    }
    String process = Long.toString(ProcessHandle.current().pid());
    if (!cpus.isEmpty() && new ProcessBuilder("taskset", "-apc", list.toString(), process)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD).start().waitFor() != 0) {
      throw new IOException("this process cannot be bound to the CPUs that were asked for");
    }
  }

  /**
   * Repeats a run until the compiler has been all but idle for a while. A sample that is far too
   * short to time, as in a test, gets a warm-up in proportion.
   */
  private static void warmUp(double sampleNs, Callable<Long> run) throws Exception {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    long end = System.nanoTime() + (sampleNs < 1e6 ? (long) sampleNs : LONGEST_WARMUP_NS);
    long compilingMs;
    do {
      compilingMs = compiler.getTotalCompilationTime();
      long until = Math.min(System.nanoTime() + QUIET_NS, end);
      do {
        run.call();
      } while (System.nanoTime() < until);
    } while (compiler.getTotalCompilationTime() - compilingMs > 5 && System.nanoTime() < end);
  }

  private static Graph create(JsonObject request, long length, boolean brief) throws IOException {
    Work work = new Work(request, length, brief);
    if (request.has("graph")) {
      byte[] data = Files.readAllBytes(Path.of(request.get("graph").getAsString()));
      return Graph.fromData(work,
          ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer());
    }
    switch (request.get("scenario").getAsString()) {
      case "fork-join":
        return Graph.forkJoin(work);
      case "pipeline":
        return Graph.pipeline(work);
      case "wavefront":
        return Graph.wavefront(work);
      case "tree":
        return Graph.tree(work);
      default:
        throw new IllegalArgumentException("java cannot run " + request.get("scenario"));
    }
  }

  private static JsonObject sample(JsonObject request) throws Exception {
    final boolean parallel = !request.get("executor").getAsString().equals("serial");
    final long warmupLength = request.get("warmup_length").getAsLong();
    final long length = request.get("length").getAsLong();
    Graph timed = create(request, length, false);
    if (warmupLength > 0) {
      warmUp(timed.segments * (request.get("iterations").getAsLong() + 300.0),
          () -> create(request, 1 + 4000 * length / timed.segments, true).run.digest(parallel));
      create(request, warmupLength, false).run.digest(parallel);
    }
    long start = System.nanoTime();
    long digest = timed.run.digest(parallel);
    long wall = System.nanoTime() - start;
    JsonObject reply = new JsonObject();
    reply.addProperty("wall_ns", wall);
    reply.addProperty("segments", timed.segments);
    reply.addProperty("digest", Long.toHexString(digest));
    return reply;
  }

  private static JsonObject probe(JsonObject request) throws Exception {
    double durationNs = request.get("duration_ns").getAsDouble();
    LongSupplier run = Kernels.named(
        request.get("operation").getAsString(), request.get("parameter").getAsLong());
    warmUp(durationNs, run::getAsLong);
    long made = 0;
    long start = System.nanoTime();
    do {
      made += run.getAsLong();
    } while (System.nanoTime() - start < durationNs);
    double value = (double) (System.nanoTime() - start) / made;
    JsonObject reply = new JsonObject();
    reply.addProperty("value", value);
    reply.addProperty("count", made);
    return reply;
  }

  private static JsonObject answer() throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    JsonObject request = JsonParser.parseString(in.readLine()).getAsJsonObject();
    if (request.get("protocol").getAsInt() != PROTOCOL) {
      throw new IllegalArgumentException("this runner speaks protocol " + PROTOCOL + " only");
    }
    if (request.has("describe")) {
      return describe();
    }
    confine(request.getAsJsonArray("cpus"));
    boolean isProbe = request.has("operation");
    String workers = request.get(isProbe ? "cores" : "workers").getAsString();
    System.setProperty("jdk.virtualThreadScheduler.parallelism", workers);
    var root = new FutureTask<JsonObject>(() -> isProbe ? probe(request) : sample(request));
    Thread.startVirtualThread(root);
    return root.get();
  }

  public static void main(String[] arguments) {
    try {
      System.out.println(answer());
    } catch (Exception e) {
      JsonObject reply = new JsonObject();
      reply.addProperty("error", e.getMessage());
      System.out.println(reply);
      System.exit(1);
    }
  }
}

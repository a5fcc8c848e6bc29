//! The rayon peer: a runner that shares no code with the harness, only the protocol of
//! docs/extending.md.

mod flow;
mod graphs;
mod kernels;
mod work;

use std::time::Instant;

use serde_json::{json, Value};

use graphs::Graph;
use kernels::{Queens, Skynet, Timed, Tree, Unbalanced};
use work::Work;

const PROTOCOL: u64 = 1;
const UNBOUND: &str = "this process cannot be bound to the CPUs that were asked for";

fn describe() -> Value {
    let on = |implementation: &'static str| move |operation: &str| json!({"operation": operation, "implementation": implementation});
    let forking = ["fib", "skynet", "unbalanced-tree", "queens"].map(on("rayon"));
    let channels = ["channel-stream", "senders-1", "senders-4"].map(on("crossbeam"));
    json!({
        "protocol": PROTOCOL,
        "executors": [{
            "name": "rayon",
            "about": "Rust's rayon: parallel iterators, join, and a scope of spawned tasks",
            "version": option_env!("PEER_VERSION"),
            "scenarios": ["fork-join", "pipeline", "wavefront", "tree"],
            "graphs": true,
            "pins": true,
        }],
        "probes": ([&forking[..], &channels[..]].concat()),
    })
}

/// Confines the calling thread, and those that it starts.
fn pin(cpus: &[usize]) -> bool {
    let mut mask = [0u64; 64];
    for cpu in cpus {
        mask[cpu / 64] |= 1 << (cpu % 64);
    }
    // SAFETY: the kernel reads as many bytes of the mask as it is told.
    cpus.is_empty()
        || unsafe { libc::sched_setaffinity(0, 8 * mask.len(), mask.as_ptr().cast()) == 0 }
}

/// Runs `root` on a pool whose workers are all in their places, and says if each has a CPU.
fn in_pool<T: Send>(
    cpus: &[usize],
    workers: usize,
    root: impl FnOnce() -> T + Send,
) -> Result<(T, bool), String> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(workers);
    let pool = builder.build().map_err(|error| error.to_string())?;
    let pinned =
        pool.broadcast(|worker| workers <= cpus.len() && pin(&cpus[worker.index()..][..1]));
    Ok((pool.install(root), !pinned.contains(&false)))
}

/// CPU time in nanoseconds, and voluntary and involuntary switches.
fn usage() -> [i64; 3] {
    // SAFETY: both structures are plain numbers, which the calls fill in.
    unsafe {
        let (mut usage, mut time): (libc::rusage, libc::timespec) = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time);
        [
            time.tv_sec * 1_000_000_000 + time.tv_nsec,
            usage.ru_nvcsw,
            usage.ru_nivcsw,
        ]
    }
}

fn create(request: &Value, length: &str) -> Result<Graph, String> {
    let work = Work::new(request, &request[length]).ok_or("bad request: a member is missing")?;
    if let Some(path) = request["graph"].as_str() {
        let data = std::fs::read(path).map_err(|error| format!("cannot read {path}: {error}"))?;
        return graphs::from_data(work, &data).ok_or(format!("{path} is not a graph"));
    }
    match request["scenario"].as_str() {
        Some("fork-join") => Ok(graphs::fork_join(work)),
        Some("pipeline") => Ok(graphs::pipeline(work)),
        Some("wavefront") => Ok(graphs::wavefront(work)),
        Some("tree") => Ok(graphs::tree(work)),
        _ => Err(format!("rayon cannot run {}", request["scenario"])),
    }
}

fn sample(request: &Value, cpus: &[usize]) -> Result<Value, String> {
    let parallel = request["executor"] != "serial";
    let workers = request["workers"]
        .as_u64()
        .filter(|_| parallel)
        .unwrap_or(1);
    let mut warmup = create(request, "warmup_length")?;
    let mut timed = create(request, "length")?;
    let (mut reply, pinned) = in_pool(cpus, workers as usize, || {
        usage();
        if warmup.segments > 0 {
            (warmup.run)(parallel);
        }
        let before = usage();
        let start = Instant::now();
        let digest = (timed.run)(parallel);
        let wall = start.elapsed();
        let after = usage();
        json!({
            "wall_ns": wall.as_nanos() as u64,
            "segments": timed.segments,
            "digest": format!("{digest:016x}"),
            "cpu_ns": after[0] - before[0],
            "voluntary_switches": after[1] - before[1],
            "involuntary_switches": after[2] - before[2],
        })
    })?;
    reply["pinned"] = pinned.into();
    Ok(reply)
}

/// Warms up, chooses a count that lasts about `duration_ns`, and makes the run that is the sample.
fn measure(duration_ns: f64, run: impl Fn(u64) -> Timed) -> Value {
    let took_ns = |count| run(count).1.as_nanos() as f64;
    let mut count = 1;
    took_ns(count);
    let mut took = took_ns(count);
    while took < duration_ns / 8.0 {
        count *= 4;
        took = took_ns(count);
    }
    let (made, time) = run(((count as f64 * duration_ns / took) as u64).max(1));
    json!({"value": time.as_nanos() as f64 / made as f64, "count": made})
}

fn probe(request: &Value, cpus: &[usize]) -> Result<Value, String> {
    let duration_ns = request["duration_ns"].as_f64().unwrap_or(1e7);
    let size = request["parameter"]
        .as_u64()
        .ok_or("bad request: 'parameter' is missing")?;
    let channel = |slots, senders| {
        Ok(measure(duration_ns, |count| {
            kernels::channel(cpus, slots, senders, count)
        }))
    };
    let (kernel, root): (fn(u64, u64) -> Timed, _) = match request["operation"].as_str() {
        Some("fib") => (kernels::fib, size),
        Some("skynet") => (Skynet::time, size),
        Some("unbalanced-tree") => (Unbalanced::time, size),
        Some("queens") => (Queens::time, (1 << size) - 1),
        Some("channel-stream") => return channel(64, 1),
        Some("senders-1" | "senders-4") => return channel(1024, size as usize),
        _ => return Err(format!("there is no probe {} here", request["operation"])),
    };
    let root_task = || measure(duration_ns, |count| kernel(root, count));
    Ok(in_pool(cpus, cpus.len(), root_task)?.0)
}

fn answer() -> Result<Value, String> {
    let mut line = String::new();
    std::io::stdin()
        .read_line(&mut line)
        .map_err(|error| error.to_string())?;
    let request: Value = serde_json::from_str(&line)
        .map_err(|error| format!("standard input must hold a JSON request: {error}"))?;
    if request["protocol"] != PROTOCOL {
        return Err(format!("this runner speaks protocol {PROTOCOL} only"));
    }
    if request["describe"] == true {
        return Ok(describe());
    }
    let cpus: Vec<usize> = serde_json::from_value(request["cpus"].clone()).unwrap_or_default();
    if cpus.iter().any(|&cpu| cpu >= 4096) || !pin(&cpus) {
        return Err(UNBOUND.into());
    }
    match request.get("operation") {
        Some(_) => probe(&request, &cpus),
        None => sample(&request, &cpus),
    }
}

fn main() {
    match answer() {
        Ok(reply) => println!("{reply}"),
        Err(error) => {
            println!("{}", json!({ "error": error }));
            std::process::exit(1);
        }
    }
}

//! A port of scenarios/kernel.c and scenarios/work.c.

use std::arch::asm;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::Value;

const LINE_WORDS: usize = 8;

/// Later instructions do not start until earlier ones have finished.
fn fence() {
    // SAFETY: neither instruction touches memory or a register.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        asm!("lfence", options(nostack, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!("isb", options(nostack, preserves_flags));
    }
}

#[inline(never)]
pub fn kernel(mut value: u64, mut iterations: u64) -> u64 {
    fence();
    while iterations > 0 {
        value = value
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        // SAFETY: it is only a comment, which keeps the loop from being folded or unrolled.
        unsafe {
            asm!("/* {} {} */", inout(reg) value, inout(reg) iterations, options(nomem, nostack))
        };
        iterations -= 1;
    }
    fence();
    value
}

pub fn scramble(value: u64) -> u64 {
    value ^ (value >> 32)
}

pub fn hash(value: u64) -> u64 {
    const GOLDEN: u64 = 0x9e3779b97f4a7c15;
    scramble(value.wrapping_mul(GOLDEN)).wrapping_mul(GOLDEN)
}

/// Constant while a graph runs.
pub struct Work {
    pub seed: u64,
    pub length: u64,
    pub tasks: usize,
    pub buffer: usize,
    pub added: u64,
    iterations: u64,
    /// Empty if all tasks are even.
    sizes: Vec<u64>,
    /// Empty without working sets.
    memory: Vec<Vec<AtomicU64>>,
}

impl Work {
    pub fn new(request: &Value, length: &Value) -> Option<Work> {
        let shape = &request["shape"];
        let tasks = (shape["width"].as_u64()? * request["cores"].as_u64()?) as usize;
        let sizes = request["sizes"].as_array()?.iter().map(Value::as_u64);
        let uneven = shape["imbalance"].as_f64()? > 1.0;
        let words = (shape["working_set"].as_u64()? as usize + 63) / 64 * LINE_WORDS;
        Some(Work {
            seed: u64::from_str_radix(request["seed"].as_str()?, 16).ok()?,
            length: length.as_u64()?,
            tasks,
            buffer: shape["buffer"].as_u64()? as usize,
            added: request["added_iterations"].as_u64()?,
            iterations: request["iterations"].as_u64()?,
            sizes: sizes.filter(|_| uneven).collect::<Option<_>>()?,
            memory: (0..tasks)
                .filter(|_| words > 0)
                .map(|_| (0..words).map(|_| AtomicU64::new(1)).collect())
                .collect(),
        })
    }

    pub fn size(&self, task: u64, step: u64) -> u64 {
        if self.sizes.is_empty() {
            return self.iterations;
        }
        let draw = hash(self.seed.wrapping_add(step * self.tasks as u64 + task));
        self.sizes[(draw >> 56) as usize]
    }

    pub fn touch(&self, task: usize) {
        if let Some(memory) = self.memory.get(task) {
            for word in memory.iter().step_by(LINE_WORDS) {
                word.store(word.load(Relaxed) + 1, Relaxed);
            }
        }
    }

    pub fn segment(&self, task: usize, step: u64, input: u64) -> u64 {
        self.touch(task);
        scramble(kernel(input, self.size(task as u64, step) + self.added))
    }
}

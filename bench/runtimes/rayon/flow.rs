//! The interpreter: a graph that is data, as tasks that counters release into a rayon scope.
//! An edge to the same or an earlier task leads into the next lap.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use rayon::Scope;

/// All that changes of a task. The counters order the accesses to the rest.
#[derive(Default)]
#[repr(align(64))]
struct Cell {
    output: AtomicU64,
    lap: AtomicU64,
    missing: AtomicUsize,
}

/// Keeps what all workers read off the cache line of the scope's counter, which is on the same stack.
#[repr(align(64))]
struct Apart<T>(T);

pub struct Flow {
    laps: u64,
    inputs: Vec<Vec<usize>>,
    outputs: Vec<Vec<usize>>,
    sources: Vec<usize>,
    cells: Vec<Cell>,
}

impl Flow {
    /// Of the tasks that one releases, it goes on with that of the last edge.
    pub fn new(tasks: usize, laps: u64, edges: &[(usize, usize)]) -> Flow {
        let mut flow = Flow {
            laps,
            inputs: vec![Vec::new(); tasks],
            outputs: vec![Vec::new(); tasks],
            sources: Vec::new(),
            cells: (0..tasks).map(|_| Cell::default()).collect(),
        };
        for &(from, to) in edges {
            flow.inputs[to].push(from);
            flow.outputs[from].push(to);
            *flow.cells[to].missing.get_mut() += usize::from(from < to);
        }
        flow.sources = (0..tasks)
            .filter(|&task| flow.cells[task].missing.load(Relaxed) == 0)
            .collect();
        flow
    }

    pub fn output(&self, task: usize) -> u64 {
        self.cells[task].output.load(Relaxed)
    }

    pub fn sum_of_inputs(&self, task: usize) -> u64 {
        let outputs = self.inputs[task].iter().map(|&input| self.output(input));
        outputs.fold(0, u64::wrapping_add)
    }

    /// `body(task, lap)` gives a task's output.
    pub fn run(&self, parallel: bool, body: impl Fn(usize, u64) -> u64 + Sync) {
        if !parallel {
            for lap in 0..self.laps {
                for (task, cell) in self.cells.iter().enumerate() {
                    cell.output.store(body(task, lap), Relaxed);
                }
            }
            return;
        }
        let apart = Apart(body);
        let body = &apart.0;
        rayon::scope(|scope| {
            for &task in self.sources.iter().rev() {
                scope.spawn(move |scope| self.follow(scope, task, body));
            }
        });
    }

    fn follow<'a, Body>(&'a self, scope: &Scope<'a>, first: usize, body: &'a Body)
    where
        Body: Fn(usize, u64) -> u64 + Sync,
    {
        let mut kept = Some(first);
        while let Some(task) = kept.take() {
            let cell = &self.cells[task];
            let lap = cell.lap.load(Relaxed);
            cell.lap.store(lap + 1, Relaxed);
            cell.missing.store(self.inputs[task].len(), Relaxed);
            cell.output.store(body(task, lap), Relaxed);
            for &next in &self.outputs[task] {
                let missing = &self.cells[next].missing;
                let released = (next > task || lap + 1 < self.laps)
                    && (missing.load(Acquire) == 1 || missing.fetch_sub(1, AcqRel) == 1);
                if let Some(other) = released.then(|| kept.replace(next)).flatten() {
                    scope.spawn(move |scope| self.follow(scope, other, body));
                }
            }
        }
    }
}

//! The graphs. rayon's tasks cannot wait for each other, so all but the two that only fork and
//! join go through the interpreter.

use rayon::prelude::*;

use crate::flow::Flow;
use crate::work::{kernel, scramble, Work};

/// A graph that is ready to run once. It is told whether to do so in parallel, and gives its
/// digest.
pub struct Graph {
    pub segments: u64,
    pub run: Box<dyn FnMut(bool) -> u64 + Send>,
}

fn graph(segments: u64, run: impl FnMut(bool) -> u64 + Send + 'static) -> Graph {
    Graph {
        segments,
        run: Box::new(run),
    }
}

#[derive(Clone, Default)]
#[repr(align(64))]
struct Lone(u64);

pub fn fork_join(w: Work) -> Graph {
    let mut states = vec![Lone::default(); w.tasks];
    graph(w.length * w.tasks as u64, move |parallel| {
        let mut carry = w.seed;
        for step in 0..w.length {
            let run = |(task, state): (usize, &mut Lone)| {
                let input = state.0.wrapping_add(carry).wrapping_add(task as u64);
                state.0 = w.segment(task, step, input);
            };
            if parallel {
                states.par_iter_mut().enumerate().for_each(run);
            } else {
                states.iter_mut().enumerate().for_each(run);
            }
            carry = states[step as usize % w.tasks].0;
        }
        states
            .iter()
            .map(|state| state.0)
            .fold(0, u64::wrapping_add)
    })
}

fn sum_leaves(leaf: &(impl Fn(usize) -> u64 + Sync), begin: usize, end: usize) -> u64 {
    if end - begin == 1 {
        return leaf(begin);
    }
    let middle = begin + (end - begin) / 2;
    let (left, right) = rayon::join(
        || sum_leaves(leaf, begin, middle),
        || sum_leaves(leaf, middle, end),
    );
    left.wrapping_add(right)
}

pub fn tree(w: Work) -> Graph {
    graph(w.length * w.tasks as u64, move |parallel| {
        (0..w.length).fold(w.seed, |carry, repeat| {
            let leaf = |task| w.segment(task, repeat, carry.wrapping_add(task as u64));
            if parallel {
                sum_leaves(&leaf, 0, w.tasks)
            } else {
                (0..w.tasks).map(leaf).fold(0, u64::wrapping_add)
            }
        })
    })
}

/// A lap has an item for each place of a stage: its buffer, and the one that it works on.
pub fn pipeline(w: Work) -> Graph {
    let (stages, items) = (w.tasks, w.buffer as u64 + 1);
    let tasks = stages * (w.buffer + 1);
    let mut edges = Vec::new();
    let mut places = Vec::new();
    for task in 0..tasks {
        let stage = task % stages;
        places.push((
            stage,
            (task / stages) as u64,
            (task + tasks - stages) % tasks,
        ));
        edges.extend((stage > 0).then(|| (task, task - 1)));
        edges.extend((stage + 1 < stages).then_some((task, task + 1)));
        edges.push((task, (task + stages) % tasks));
    }
    let flow = Flow::new(tasks, (w.length + items - 1) / items, &edges);
    graph(w.length * stages as u64, move |parallel| {
        flow.run(parallel, |task, lap| {
            let (stage, place, before) = places[task];
            let (item, state) = (lap * items + place, flow.output(before));
            if item >= w.length {
                return state;
            }
            let input = match stage {
                0 => w.seed.wrapping_add(item),
                _ => flow.output(task - 1),
            };
            w.segment(stage, item, state.wrapping_add(input))
        });
        flow.output(tasks - 1)
    })
}

/// A lap has a head and then a tail for each lane.
pub fn wavefront(w: Work) -> Graph {
    let (lanes, tasks) = (w.tasks as u64, 2 * w.tasks);
    let edges: Vec<_> = (1..tasks)
        .step_by(2)
        .flat_map(|tail| {
            [
                (tail - 1, tail),
                (tail, tail - 1),
                (tail, (tail + 2) % tasks),
            ]
        })
        .collect();
    let flow = Flow::new(tasks, (w.length + lanes - 1) / lanes, &edges);
    graph(w.length, move |parallel| {
        flow.run(parallel, |task, lap| {
            let iteration = lap * lanes + task as u64 / 2;
            let size = w.size(0, iteration);
            match (task % 2, iteration < w.length) {
                (0, true) => {
                    w.touch(task / 2);
                    kernel(
                        w.seed.wrapping_add(iteration),
                        size - size / lanes + w.added,
                    )
                }
                (0, false) => 0,
                (_, true) => scramble(kernel(flow.sum_of_inputs(task), size / lanes)),
                (_, false) => flow.sum_of_inputs(task),
            }
        });
        flow.output(tasks - 1)
    })
}

/// docs/extending.md has the format. None if the data is cut short.
pub fn from_data(w: Work, data: &[u8]) -> Option<Graph> {
    let mut words = data
        .chunks_exact(4)
        .map(|word| u32::from_le_bytes([word[0], word[1], word[2], word[3]]));
    let (tasks, segments, columns) = (words.next()? as usize, words.next()?, words.next()?);
    let mut edges = Vec::new();
    let mut shapes = Vec::new();
    for task in 0..tasks {
        let column = task.checked_rem(columns as usize).unwrap_or(0);
        shapes.push((f64::from(f32::from_bits(words.next()?)), column));
        for _ in 0..words.next()? {
            edges.push((words.next()? as usize, task));
        }
    }
    let flow = Flow::new(tasks, w.length, &edges);
    Some(graph(w.length * u64::from(segments), move |parallel| {
        flow.run(parallel, |task, lap| {
            let (weight, column) = shapes[task];
            let size = weight * w.size(lap * tasks as u64 + task as u64, 0) as f64;
            let input = w.seed.wrapping_add(task as u64);
            w.touch(column);
            scramble(kernel(
                input.wrapping_add(flow.sum_of_inputs(task)),
                size as u64 + w.added,
            ))
        });
        (0..tasks)
            .map(|task| flow.output(task))
            .fold(0, u64::wrapping_add)
    }))
}

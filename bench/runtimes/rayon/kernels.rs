//! The kernels of bench/runner/kernels.h, on rayon and crossbeam-channel.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use crate::pin;
use crate::work::hash;

/// The operations that were made, and how long they took.
pub type Timed = (u64, Duration);

/// Times `count` runs, each of which must give `expected`.
fn repeat(count: u64, worth: u64, expected: u64, run: impl Fn() -> u64) -> Timed {
    let start = Instant::now();
    for _ in 0..count {
        assert_eq!(run(), expected);
    }
    (count * worth, start.elapsed())
}

fn forked_fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (first, second) = rayon::join(move || forked_fib(n - 1), move || forked_fib(n - 2));
    first + second
}

pub fn fib(n: u64, count: u64) -> Timed {
    let (expected, next) = (0..n).fold((0, 1), |(a, b), _| (b, a + b));
    repeat(count, next - 1, expected, || forked_fib(n))
}

pub trait Tree {
    fn children(node: u64) -> u32;
    fn child(node: u64, i: u32) -> u64;
    fn value(node: u64) -> u64;

    /// The sum of the leaves, and the number of nodes.
    fn plain(node: u64) -> (u64, u64) {
        match Self::children(node) {
            0 => (Self::value(node), 1),
            children => (0..children)
                .map(|i| Self::plain(Self::child(node, i)))
                .fold((0, 1), |all, one| (all.0 + one.0, all.1 + one.1)),
        }
    }

    fn forked(mut node: u64, mut begin: u32, mut end: u32) -> u64 {
        while end - begin == 1 {
            node = Self::child(node, begin);
            (begin, end) = (0, Self::children(node));
        }
        if end == 0 {
            return Self::value(node);
        }
        let middle = (begin + end) / 2;
        let (left, right) = rayon::join(
            move || Self::forked(node, begin, middle),
            move || Self::forked(node, middle, end),
        );
        left + right
    }

    fn time(root: u64, count: u64) -> Timed {
        let (expected, nodes) = Self::plain(root);
        repeat(count, nodes, expected, || {
            Self::forked(root, 0, Self::children(root))
        })
    }
}

pub struct Skynet;

impl Tree for Skynet {
    fn children(node: u64) -> u32 {
        10 * u32::from(node & 7 > 0)
    }
    fn child(node: u64, i: u32) -> u64 {
        (node / 8 * 10 + u64::from(i)) * 8 + node % 8 - 1
    }
    fn value(node: u64) -> u64 {
        node / 8
    }
}

pub struct Unbalanced;

impl Tree for Unbalanced {
    fn children(node: u64) -> u32 {
        u32::try_from(node).unwrap_or(4 * u32::from(node >> 48 < 16220))
    }
    fn child(node: u64, i: u32) -> u64 {
        hash(node.wrapping_add(u64::from(i) + 1)) | (1 << 32)
    }
    fn value(node: u64) -> u64 {
        node >> 48
    }
}

pub struct Queens;

fn places(node: u64) -> u64 {
    node & !(node >> 16) & !(node >> 32) & 0xffff
}

impl Tree for Queens {
    fn children(node: u64) -> u32 {
        places(node).count_ones()
    }
    fn child(node: u64, i: u32) -> u64 {
        let left = (0..i).fold(places(node), |left, _| left & (left - 1));
        let queen = 1 << left.trailing_zeros();
        let rising = (((node >> 16) | queen) << 1) & 0xffff;
        let falling = ((node >> 32) | queen) >> 1;
        ((node & 0xffff) ^ queen) | (rising << 16) | (falling << 32)
    }
    fn value(node: u64) -> u64 {
        u64::from(node & 0xffff == 0)
    }
}

/// Each party is a thread, and is pinned if it can have a core.
pub fn channel(cpus: &[usize], slots: usize, senders: usize, count: u64) -> Timed {
    let (sender, receiver) = crossbeam_channel::bounded(slots);
    let ready = Barrier::new(senders + 1);
    let arrive = |party: usize| {
        if senders < cpus.len() {
            pin(&cpus[party..=party]);
        }
        ready.wait();
    };
    std::thread::scope(|scope| {
        for party in 1..=senders {
            let sender = sender.clone();
            scope.spawn(move || {
                arrive(party);
                (0..=count).for_each(|item| sender.send(item).expect("the receiver is there"));
            });
        }
        let receive = move || {
            arrive(0);
            // The clock starts with the first item, when a sender is awake.
            let first: u64 = receiver.recv().expect("the senders are there");
            let start = Instant::now();
            let items = senders as u64 * (count + 1) - 1;
            let sum: u64 = receiver.iter().take(items as usize).sum();
            assert_eq!(first + sum, senders as u64 * count * (count + 1) / 2);
            (items, start.elapsed())
        };
        scope.spawn(receive).join().expect("a panic aborts")
    })
}

//! Lines up two sequences, at a cost that is bounded by their length and never by a clock: the
//! same plan must give the same review on any machine.

use std::hash::Hash;
use std::ops::Range;

use hashbrown::HashMap;
use similar::{Algorithm, DiffTag};

/// The longest pair of sequences, without their common start and end, that gets a full search.
const MAX_SEARCHED: usize = 2000;

/// A stretch that differs. All that lies between two of them is equal.
#[derive(Debug, PartialEq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn hunks<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut differ = |old: Range<usize>, new: Range<usize>| {
        let (old, new) = (
            start + old.start..start + old.end,
            start + new.start..start + new.end,
        );
        match hunks.last_mut() {
            Some(last) if last.old.end == old.start && last.new.end == new.start => {
                (last.old.end, last.new.end) = (old.end, new.end);
            }
            _ if old.is_empty() && new.is_empty() => {}
            _ => hunks.push(Hunk { old, new }),
        }
    };
    if old.is_empty() || new.is_empty() || old.len() + new.len() == 2 {
        differ(0..old.len(), 0..new.len());
        return hunks;
    }
    let mut ids: HashMap<&T, usize> = HashMap::new();
    let [old, new] = [old, new].map(|side| {
        let id = |item| {
            let next = ids.len();
            *ids.entry(item).or_insert(next)
        };
        side.iter().map(id).collect::<Vec<usize>>()
    });
    if old.len() + new.len() > MAX_SEARCHED {
        in_one_pass(&old, &new, ids.len(), &mut differ);
        return hunks;
    }
    let (mut i, mut j) = (0, 0);
    for op in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (next_i, next_j) = (i + op.old_range().len(), j + op.new_range().len());
        if op.tag() != DiffTag::Equal {
            differ(i..next_i, j..next_j);
        }
        (i, j) = (next_i, next_j);
    }
    hunks
}

/// At each mismatch, skips the side whose partner is further off. It is exact for sorted sets.
fn in_one_pass(
    old: &[usize],
    new: &[usize],
    ids: usize,
    differ: &mut impl FnMut(Range<usize>, Range<usize>),
) {
    let [in_old, in_new] = [old, new].map(|side| {
        let mut places = vec![Vec::new(); ids];
        side.iter()
            .enumerate()
            .for_each(|(at, id)| places[*id].push(at));
        places
    });
    let distance = |places: &[usize], from: usize| {
        let next = places.get(places.partition_point(|at| *at < from));
        next.map_or(usize::MAX, |at| at - from)
    };
    let (mut i, mut j) = (0, 0);
    while i < old.len() && j < new.len() {
        if old[i] == new[j] {
            (i, j) = (i + 1, j + 1);
        } else if distance(&in_new[old[i]], j) >= distance(&in_old[new[j]], i) {
            differ(i..i + 1, j..j);
            i += 1;
        } else {
            differ(i..i, j..j + 1);
            j += 1;
        }
    }
    differ(i..old.len(), j..new.len());
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn edits_far_apart_in_a_long_list_stay_small() {
        let old: Vec<u32> = (0..50_000).collect();
        let mut new = old.clone();
        new.remove(49_000);
        new.insert(10, 77_777);
        let expected = [
            Hunk {
                old: 10..10,
                new: 10..11,
            },
            Hunk {
                old: 49_000..49_001,
                new: 49_001..49_001,
            },
        ];
        assert_eq!(hunks(&old, &new), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_hunks_turn_the_old_into_the_new(
            (old, new) in prop_oneof![Just(12_usize), Just(3000)].prop_flat_map(|len| {
                (prop::collection::vec(0..5_u8, 0..len), prop::collection::vec(0..5_u8, 0..len))
            })
        ) {
            let mut patched = old.clone();
            for hunk in hunks(&old, &new).into_iter().rev() {
                patched.splice(hunk.old, new[hunk.new].iter().copied());
            }
            prop_assert_eq!(patched, new);
        }
    }
}

//! A tree over a model's centres. A device measures them all, which for a large table's thousand
//! would take a PC longer than everything else.
//!
//! A centre's total is `(earlier + radius² + distance²) · weight`. A branch has a box round its
//! centres, and their least radius and weight, so it knows a total that none of them goes below.

use std::array;

use misfit_core::Model;
use misfit_core::internals::{Centres, Index, Minifloat, RADIUS_BITS, States, contents};

/// The branches of a node, which the CPU's vectors measure all at once.
const BRANCHES: usize = 8;
/// Floats round a bound by less than this share, so no centre is passed over wrongly.
const ROUNDING: f32 = 1e-4;

/// The origin and the centres of each of a model's states.
pub struct CentreTree(Vec<(Vec<i16>, Node)>);

struct Node {
    /// For each value of the code, the low and the high side of each branch's box.
    sides: Vec<[[f32; BRANCHES]; 2]>,
    squared_radii: [f32; BRANCHES],
    weights: [f32; BRANCHES],
    branches: Vec<Branch>,
}

enum Branch {
    Centre(Centre),
    Node(Node),
}

#[derive(Clone)]
struct Centre {
    number: usize,
    /// From the state's origin.
    place: Vec<i16>,
    squared_radius: u64,
    weight: u64,
}

/// One window's search of one state.
struct Search<'w> {
    state: u8,
    offsets: &'w [i16],
    earlier: u64,
    /// The least total so far, with its state and centre. Of equal ones the first counts.
    nearest: (u64, u8, usize),
}

impl CentreTree {
    /// There is none for a model without trained states.
    pub fn of(model: &Model) -> Option<Self> {
        let Centres::States(states) = contents(model).scoring.centres else { return None };
        Some(Self::over(states, model.feature_count(), model.code_len()))
    }

    fn over(states: States, features: usize, code_len: usize) -> Self {
        let states = states.iter(features, code_len).map(|state| {
            let mut centres = Vec::from_iter(state.centres().enumerate().map(Centre::parse));
            (state.origin().collect(), Node::over(&mut centres))
        });
        Self(states.collect())
    }
}

impl Index for CentreTree {
    fn nearest(&self, code: &[i16], earlier: u64) -> (u8, usize) {
        let (mut nearest, mut offsets) = ((u64::MAX, 0, 0), [0; States::MAX_CODE_LEN]);
        for (state, (origin, root)) in (0..).zip(&self.0) {
            for ((offset, value), &origin) in offsets.iter_mut().zip(code).zip(origin) {
                *offset = value.saturating_sub(origin);
            }
            let mut search = Search { state, offsets: &offsets[..code.len()], earlier, nearest };
            search.visit(root);
            nearest = search.nearest;
        }
        (nearest.1, nearest.2)
    }
}

impl Centre {
    fn parse((number, bytes): (usize, &[u8])) -> Self {
        let (&[shift, weight, radius], counts) = bytes.split_first_chunk().expect("it is checked");
        Self {
            number,
            place: counts.iter().map(|&count| i16::from(count as i8) << (shift % 8)).collect(),
            squared_radius: u64::from(Minifloat(radius).value() >> RADIUS_BITS).pow(2),
            weight: Minifloat(weight).value().into(),
        }
    }
}

impl Node {
    fn over(centres: &mut [Centre]) -> Self {
        // Every branch but the last is full, down to its leaves.
        let size = (0..).map(|depth| BRANCHES.pow(depth)).find(|it| BRANCHES * it >= centres.len());
        let size = size.expect("some power is large enough");
        sort_into_groups(centres, size);
        // A branch that is not there is never looked at.
        let group = |branch: usize| centres.chunks(size).nth(branch).unwrap_or_default();
        let least = |of: &dyn Fn(&Centre) -> f32| {
            array::from_fn(|branch| group(branch).iter().map(of).fold(f32::MAX, f32::min))
        };
        let side = |at: usize| {
            let negated: [f32; _] = least(&|it| -f32::from(it.place[at]));
            [least(&|it| it.place[at].into()), negated.map(|it| -it)]
        };
        Self {
            sides: (0..centres[0].place.len()).map(side).collect(),
            squared_radii: least(&|it| it.squared_radius as f32),
            weights: least(&|it| it.weight as f32),
            branches: Vec::from_iter(centres.chunks_mut(size).map(|group| match group {
                [centre] => Branch::Centre(centre.clone()),
                _ => Branch::Node(Self::over(group)),
            })),
        }
    }
}

/// Makes each run of `size` centres lie close together, by halving them across their widest value.
fn sort_into_groups(centres: &mut [Centre], size: usize) {
    if centres.len() <= size {
        return;
    }
    let width = |&at: &usize| {
        let values = centres.iter().map(|centre| i32::from(centre.place[at]));
        values.clone().max().zip(values.min()).map(|(high, low)| high - low)
    };
    let widest = (0..centres[0].place.len()).max_by_key(width).unwrap_or(0);
    centres.sort_by_key(|centre| centre.place[widest]);
    let (low, high) = centres.split_at_mut(centres.len().div_ceil(size) / 2 * size);
    sort_into_groups(low, size);
    sort_into_groups(high, size);
}

impl Search<'_> {
    fn visit(&mut self, node: &Node) {
        let bounds = &self.bounds(node)[..node.branches.len()];
        // The likeliest goes first, since that rules most others out.
        let likeliest = (0..bounds.len()).min_by_key(|&at| bounds[at].to_bits()).unwrap_or(0);
        for at in (likeliest..bounds.len()).chain(0..likeliest) {
            match &node.branches[at] {
                _ if bounds[at] > self.nearest.0 as f32 => {}
                Branch::Centre(centre) => self.measure(centre),
                Branch::Node(node) => self.visit(node),
            }
        }
    }

    /// For each branch, a total that none of its centres goes below.
    fn bounds(&self, node: &Node) -> [f32; BRANCHES] {
        let mut sums = node.squared_radii.map(|radius| radius + self.earlier as f32);
        for (&offset, [low, high]) in self.offsets.iter().zip(&node.sides) {
            let offset = f32::from(offset);
            for at in 0..BRANCHES {
                // `clamp` would also look for NaN, which no vector instruction does.
                let inside = if offset > low[at] { offset } else { low[at] };
                let inside = if inside < high[at] { inside } else { high[at] };
                sums[at] += (offset - inside) * (offset - inside);
            }
        }
        array::from_fn(|at| sums[at] * node.weights[at] * (1.0 - ROUNDING))
    }

    fn measure(&mut self, centre: &Centre) {
        let square = |(a, &b): (&i16, &i16)| u64::from(a.abs_diff(b)).pow(2);
        let distance: u64 = self.offsets.iter().zip(&centre.place).map(square).sum();
        let total = (self.earlier + centre.squared_radius + distance) * centre.weight;
        self.nearest = self.nearest.min((total, self.state, centre.number));
    }
}

#[cfg(test)]
mod tests {
    use misfit_core::internals::{Coded, Scoring};
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_tree_finds_the_centre_that_a_device_finds() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        // With few different bytes there are many ties, and with all of them the widest totals.
        for (code_len, centres, highest) in [(1, 1, 255), (2, 70, 2), (3, 600, 255), (40, 9, 255)] {
            let mut records = Vec::new();
            for _ in 0..3 {
                records.extend([centres as u8, (centres >> 8) as u8, 0x80]);
                let len = 2 * code_len + centres * States::centre_len(code_len);
                records.extend((0..len).map(|_| random.random_range(0..=highest)));
            }
            let states = States { limit_total: 0, records: &records };
            let tree = CentreTree::over(states, 0, code_len);
            let scoring = Scoring { centres: Centres::States(states), ..Scoring::default() };
            for _ in 0..300 {
                let value = |_| random.random::<i16>() >> if highest < 255 { 6 } else { 0 };
                let code = Vec::from_iter((0..code_len).map(value));
                let [scanned, indexed] = [None, Some(&tree as &dyn Index)].map(|index| {
                    let (spare, mut centre) = (&mut vec![0; code_len], vec![0; code_len]);
                    let mut window = Coded::new(&[], &code, spare, &mut []);
                    window.index = index;
                    let matched = scoring.measure(&mut window, &[]).matched.unwrap();
                    matched.write_code(&mut centre);
                    (matched.index, matched.by_centre, centre)
                });
                assert_eq!(indexed, scanned);
            }
        }
    }
}

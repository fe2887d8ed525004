//! Any function of one value, as the fewest straight segments that follow it.

use misfit_core::internals::network::Tag;

use super::operators::operator;

const LEAST: i32 = i16::MIN as i32;
const MOST: i32 = i16::MAX as i32;
/// A table is within this many counts of its function, as far as the data went. Further out the
/// error may grow in proportion.
const TOLERANCE: f64 = 2.0;
/// A function that jumps, or never stops bending, gets no more than 1 KB.
const MAX_SEGMENTS: usize = 256;
/// Errors are looked for at this many places in a segment.
const PROBES: i32 = 16;

/// The operator that puts `len` values through `function`, from counts to counts. The data went as
/// far as `reach` from zero.
pub fn table(function: impl Fn(i32) -> f64, reach: f64, len: usize) -> Vec<u8> {
    let fit = Fit { function: &function, reach: reach.max(1.0) };
    // Activations are straight at both ends, where one segment serves however far.
    let places = Vec::from_iter(LEAST..MOST);
    let low = LEAST + places.partition_point(|&end| fit.is_straight(LEAST, end + 1)) as i32;
    let high = LEAST + places.partition_point(|&start| !fit.is_straight(start, MOST)) as i32;
    let knots = |width_log2: u8| {
        let width = 1 << width_log2;
        let first =
            (low.min(high) >> width_log2 << width_log2).clamp(LEAST + width, MOST + 1 - width);
        let last = ((high + width - 1) >> width_log2 << width_log2).clamp(first, MOST + 1 - width);
        Vec::from_iter((first..=last).step_by(width as usize))
    };
    let is_settled = |&width_log2: &u8| {
        let ends = [&[LEAST][..], &knots(width_log2), &[MOST]].concat();
        ends.array_windows().all(|&[start, end]| fit.is_straight(start, end))
            || knots(width_log2 - 1).len() >= MAX_SEGMENTS
    };
    let width_log2 = (1..15).rev().find(is_settled).unwrap_or(0);

    let knots = knots(width_log2);
    let start = knots[0] - (1 << width_log2);
    let ends = [&[LEAST][..], &knots, &[MOST]].concat();
    let slopes = Vec::from_iter(ends.array_windows().map(|&[start, end]| fit.slope(start, end)));
    let steepest = slopes.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
    let shift = (f64::from(MOST) / steepest).log2().floor().clamp(0.0, 24.0);
    let first = fit.at(knots[0]) - slopes[0] * f64::from(1 << width_log2);
    let values = [first].into_iter().chain(knots.iter().map(|&knot| fit.at(knot)));

    let mut body = Vec::from((len as u32).to_le_bytes());
    body.extend((start as i16).to_le_bytes());
    body.extend([width_log2, shift as u8]);
    for (value, slope) in values.zip(slopes) {
        body.extend(
            [value, slope * shift.exp2()]
                .map(|it| (it.round() as i16).to_le_bytes())
                .as_flattened(),
        );
    }
    operator(Tag::Table, 0, body)
}

struct Fit<'a> {
    function: &'a dyn Fn(i32) -> f64,
    reach: f64,
}

impl Fit<'_> {
    /// The function, kept finite. It may pass what 16 bits hold, since a segment saturates by itself.
    fn at(&self, x: i32) -> f64 {
        Some((self.function)(x)).filter(|y| !y.is_nan()).unwrap_or(0.0).clamp(-1e6, 1e6)
    }

    fn slope(&self, start: i32, end: i32) -> f64 {
        let saturated = [start, end].iter().all(|&x| self.at(x).abs() > f64::from(MOST))
            && self.at(start) * self.at(end) > 0.0;
        if saturated {
            0.0
        } else {
            (self.at(end) - self.at(start)) / f64::from(end - start).max(1.0)
        }
    }

    /// Whether the chord from `start` to `end` follows the function.
    fn is_straight(&self, start: i32, end: i32) -> bool {
        let (first, slope) = (self.at(start), self.slope(start, end));
        let cut = |y: f64| y.clamp(LEAST.into(), MOST.into());
        // A long chord strays most just before a bend at its end.
        let near_ends = (0..16)
            .map(|power| 1 << power)
            .filter(|&distance| distance < end - start)
            .flat_map(|distance| [start + distance, end - distance]);
        (1..PROBES).map(|probe| start + (end - start) * probe / PROBES).chain(near_ends).all(|x| {
            let error = cut(first + slope * f64::from(x - start)) - cut(self.at(x));
            error.abs() <= TOLERANCE * (f64::from(x.abs()) / self.reach).max(1.0)
        })
    }
}

#[cfg(test)]
mod tests {
    use misfit_core::internals::network::Layers;

    use super::*;

    /// The table's bytes, and its worst error as a share of what is allowed. 1.0 is 512 counts in, and
    /// 500 out.
    fn fitted(function: fn(f64) -> f64) -> (usize, f64) {
        let in_counts = |x: i32| 500.0 * function(f64::from(x) / 512.0);
        let (inputs, mut outputs) = (Vec::from_iter(i16::MIN..=i16::MAX), vec![0; 1 << 16]);
        let bytes = table(in_counts, 2000.0, inputs.len());
        let layers = Layers::new(&bytes);
        layers.apply(&inputs, &mut outputs, &mut vec![0; layers.scratch_words()]);
        let error = |(x, y): (i16, i16)| {
            let exact = in_counts(x.into()).clamp(LEAST.into(), MOST.into());
            // The value, the slope and the result are each rounded.
            (exact - f64::from(y)).abs()
                / (TOLERANCE * (f64::from(x).abs() / 2000.0).max(1.0) + 1.5)
        };
        (bytes.len(), inputs.into_iter().zip(outputs).map(error).fold(0.0, f64::max))
    }

    #[test]
    fn usual_activations_keep_the_tolerance_at_every_input_in_few_bytes() {
        type Case = (fn(f64) -> f64, usize);
        let cases: [Case; 7] = [
            (|x| x.max(0.01 * x), 64),
            (|x| x.clamp(0.0, 6.0), 64),
            (|x| if x < 0.0 { x.exp_m1() } else { x }, 1024),
            (|x| 1.05 * if x < 0.0 { 1.67 * x.exp_m1() } else { x }, 1024),
            (|x| 0.5 * x * (1.0 + libm::erf(x / 2f64.sqrt())), 1024),
            (|x| x.exp().ln_1p(), 1024),
            (|x| x / (1.0 + (-x).exp()), 1024),
        ];
        for (index, (function, most_bytes)) in cases.into_iter().enumerate() {
            let (bytes, error) = fitted(function);
            assert!(bytes <= most_bytes && error <= 1.0, "{index}: {bytes} bytes, {error}");
        }
    }

    #[test]
    fn awkward_functions_still_give_a_small_table() {
        for function in [f64::exp, f64::ln, f64::signum, f64::sin, f64::recip, |_| 0.0] {
            assert!(fitted(function).0 <= 20 + 4 * MAX_SEGMENTS);
        }
    }
}

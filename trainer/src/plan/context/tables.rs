//! Turns a regression into the device's tables, with a doubt wherever training has not been.

use misfit_core::internals::Head;
use misfit_core::internals::features::{Feature, LOG_ONE};
use ndarray::Array1;

use super::regression::{Form, Regression, gain};
use crate::numeric::quantile;

/// A context is unknown from this many times its trained range beyond either end of that,
const FURTHEST: f64 = 2.0;
/// or from where the doubt about a usual amplitude reaches a warning's 3 dB.
const MOST_DOUBT: f64 = LOG_ONE as f64 / 2.0;
/// But a sixteenth of the range beyond it is known in any case.
const NEAREST: f64 = 1.0 / 16.0;
/// Beyond the range, even an effect that was straight may be off by this share, and by twice its
/// standard error.
const BEND: f64 = 0.125;
/// Between two knots with fewer than this share of the windows in the middle half, nothing was trained.
const GAP_SHARE: f64 = 0.01;
/// There an effect may be off by this share of its change across the gap.
const GAP_BEND: f64 = 0.25;
/// After a start, a lead may be this many of its deviations without showing, and has faded in so many lags.
const LEAD_DEVIATIONS: f64 = 3.0;
const FADING_LAGS: f64 = 4.0;

/// A knot, with each feature's effect and doubt there.
type Row = (f64, Array1<f64>, Array1<f64>);

/// What the tables are made from, beside the regression.
pub struct Tables<'a> {
    /// Each feature's channel and what it measures, unless it is a context's own.
    pub features: &'a [Option<(usize, Feature)>],
    /// The power of two that each feature's effects count in.
    pub shifts: &'a [u8],
    /// The feature that holds each context's reading, and the least change of it that means anything.
    pub inputs: &'a [(usize, f64)],
    pub readings: &'a [Vec<f64>],
}

impl Tables<'_> {
    /// The length of what [`Self::emit`] makes of these `forms`.
    pub fn len(&self, forms: &[Form]) -> usize {
        let term = |rows: usize| 8 + 4 * rows * (1 + self.features.len());
        let of_form = |(form, readings): (&Form, &Vec<f64>)| {
            let gaps = form.knots.array_windows().filter(|&&ends| is_gap(readings, ends)).count();
            term(form.knots.len() + 2 + 2 * gaps) + form.lag.map_or(0, |_| term(2))
        };
        let has_lag = forms.iter().any(|form| form.lag.is_some());
        forms.iter().zip(self.readings).map(of_form).sum::<usize>() + usize::from(has_lag) * term(2)
    }

    /// The terms, as a model holds them.
    pub fn emit(&self, regression: &Regression) -> Vec<u8> {
        let none = || Array1::zeros(self.features.len());
        let (mut bytes, mut at_start, mut fading) = (Vec::new(), none(), 0.0f64);
        for (context, (form, &(feature, _))) in regression.forms.iter().zip(self.inputs).enumerate()
        {
            let mut rows = self.rows(regression, context);
            // So a feature keeps its usual value, and the effects of each term stay small.
            let share = &regression.mean_effect / regression.forms.len() as f64;
            rows.iter_mut().for_each(|(_, effects, _)| *effects -= &share);
            emit(&mut bytes, feature, Head::READING, &rows);

            let Some(lag) = form.lag else { continue };
            let per_lead = regression.effects(context, form.knots.len());
            let widest = 2.0 * form.leads.iter().fold(1.0, |most, lead| lead.abs().max(most));
            let rows = [-widest, widest].map(|lead| (lead, lead * &per_lead, none()));
            emit(&mut bytes, feature, (65_536.0 * gain(lag)) as u16, &rows);
            let deviation = Array1::from(form.leads.clone()).std(0.0);
            at_start += &(LEAD_DEVIATIONS * deviation * per_lead.abs());
            fading = fading.max(FADING_LAGS * lag);
        }
        if fading > 0.0 {
            emit(&mut bytes, 0, Head::AGE, &[(0.0, none(), at_start), (fading, none(), none())]);
        }
        bytes
    }

    fn rows(&self, regression: &Regression, context: usize) -> Vec<Row> {
        let knots = &regression.forms[context].knots;
        let (last, effects) = (knots.len() - 1, |knot| regression.effects(context, knot));
        let mut rows = vec![self.beyond(regression, context, [1, 0])];
        for (knot, &at) in knots.iter().enumerate() {
            rows.push((at, effects(knot), Array1::zeros(self.features.len())));
            if knot < last && is_gap(&self.readings[context], [at, knots[knot + 1]]) {
                let change = effects(knot + 1) - effects(knot);
                // A tone leaves its band after a small change of speed, so the doubt rises steeply.
                rows.extend([(0.125, -1.0), (0.875, 1.0)].map(|(share, towards)| {
                    let between = at + share * (knots[knot + 1] - at);
                    let tones = self.for_bands(&(towards * &change), passing_tones);
                    (
                        between,
                        effects(knot) + share * &change,
                        larger(GAP_BEND * change.abs(), &tones),
                    )
                }));
            }
        }
        rows.push(self.beyond(regression, context, [last - 1, last]));
        rows
    }

    /// The row at which the context becomes unknown, past the knot `end`.
    fn beyond(&self, regression: &Regression, context: usize, [inner, end]: [usize; 2]) -> Row {
        let knots = &regression.forms[context].knots;
        let [slopes, errors] = regression.slopes(context, [inner, end]);
        let [overall, _] = regression.slopes(context, [0, knots.len() - 1]);
        let doubts = BEND * slopes.abs() + (&slopes - overall).abs() + 2.0 * errors;
        let doubts = larger(doubts, &self.for_bands(&slopes, wandering_tones));

        let each = self.features.iter().zip(self.shifts).zip(&doubts);
        let amplitudes = each.filter(|((it, _), _)| it.is_some_and(|(_, it)| it.is_logarithm()));
        let of_amplitudes = amplitudes.map(|((_, &shift), doubt)| doubt * f64::from(1 << shift));
        let usual = quantile(of_amplitudes.chain([0.0]), 0.5);
        let range = knots[knots.len() - 1] - knots[0];
        let reach = (MOST_DOUBT / usual).clamp(NEAREST * range, FURTHEST * range);
        let reach = reach.max(self.inputs[context].1);
        let away = reach.copysign(knots[end] - knots[inner]);
        (knots[end] + away, regression.effects(context, end) + away * slopes, reach * doubts)
    }

    /// The doubts that a `rule` gives each channel's bands, from how each one's `change` is unlike
    /// that of the rest. Such a change is a tone that has come or gone.
    fn for_bands(&self, change: &Array1<f64>, rule: fn(&[f64]) -> Vec<f64>) -> Array1<f64> {
        let spectrum_of = |&index: &usize| match self.features[index]? {
            (channel, Feature::Band { frame, .. }) => Some((channel, Some(frame))),
            (channel, Feature::Envelope { .. }) => Some((channel, None)),
            _ => None,
        };
        let bands = Vec::from_iter((0..change.len()).filter(|index| spectrum_of(index).is_some()));
        let mut doubts = Array1::zeros(change.len());
        for bands in bands.chunk_by(|a, b| spectrum_of(a) == spectrum_of(b)) {
            let shared = quantile(bands.iter().map(|&band| change[band]), 0.5);
            let own = Vec::from_iter(bands.iter().map(|&band| change[band] - shared));
            bands.iter().zip(rule(&own)).for_each(|(&band, doubt)| doubts[band] = doubt);
        }
        doubts
    }
}

/// Near one end of a gap, how high a tone may be in each band, given how much higher each is at that
/// end than at the other. A tone passes only the bands between one that it is in at this end and one
/// that it is in at the other, where it cannot be far lower.
fn passing_tones(excess: &[f64]) -> Vec<f64> {
    let heights = |bands: &[f64]| {
        [1.0, -1.0].map(|end| bands.iter().fold(0.0, |most, it| (end * it).max(most)))
    };
    let passing = |band: usize| {
        let (below, above) = (heights(&excess[..=band]), heights(&excess[band..]));
        f64::max(below[0].min(2.0 * above[1]), above[0].min(2.0 * below[1]))
    };
    (0..excess.len()).map(passing).collect()
}

/// Beyond the trained range, a tone may go to any band.
fn wandering_tones(slopes: &[f64]) -> Vec<f64> {
    vec![slopes.iter().fold(0.0, |most, slope| slope.abs().max(most)); slopes.len()]
}

fn larger(mut doubts: Array1<f64>, others: &Array1<f64>) -> Array1<f64> {
    doubts.zip_mut_with(others, |doubt, &other| *doubt = doubt.max(other));
    doubts
}

fn is_gap(readings: &[f64], [low, high]: [f64; 2]) -> bool {
    let is_inside = |&&reading: &&f64| (reading - low.midpoint(high)).abs() < (high - low) / 4.0;
    (readings.iter().filter(is_inside).count() as f64) < GAP_SHARE * readings.len() as f64
}

fn emit(bytes: &mut Vec<u8>, feature: usize, input: u16, rows: &[Row]) {
    bytes.extend(Head { feature: feature as u16, input, knots: rows.len() as u32 }.emit());
    for (knot, effects, doubts) in rows {
        bytes.extend((knot.round() as i32).to_le_bytes());
        for (effect, doubt) in effects.iter().zip(doubts) {
            bytes.extend((effect.round() as i16).to_le_bytes());
            bytes.extend((doubt.round() as u16).to_le_bytes());
        }
    }
}

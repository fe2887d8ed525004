//! The learning curve.

use super::markup::Markup;
use super::plot::{Axis, HALF, Plot};
use crate::progress::Epoch;

pub fn chart(curve: &[Epoch]) -> Option<Markup> {
    let best = curve.iter().min_by(|a, b| a.validation_loss.total_cmp(&b.validation_loss))?;
    let losses = || curve.iter().flat_map(|epoch| [epoch.training_loss, epoch.validation_loss]);
    let (low, high) = (losses().fold(0.0, f32::min), losses().fold(0.0, f32::max));
    let y = Axis::linear(low.into(), f64::from(high) * 1.05, 5.0, "loss");
    let mut plot =
        Plot::new(HALF, 260.0, Axis::counting(0.0, curve.last()?.number as f64, "epoch"), y);

    let points =
        |loss: fn(&Epoch) -> f32| curve.iter().map(move |e| (e.number as f64, loss(e).into()));
    plot.line("curve muted", points(|epoch| epoch.training_loss));
    plot.line("curve normal", points(|epoch| epoch.validation_loss));
    let loss = best.validation_loss.into();
    plot.strokes("marks ink", 9.0, [(best.number as f64, loss, loss)].into_iter());

    let key =
        [("muted", "training windows"), ("normal", "held-out windows"), ("ink", "weights kept")];
    let caption = "A wide gap between the lines calls for more data.";
    Some(plot.card("Learning curve", caption, &key))
}

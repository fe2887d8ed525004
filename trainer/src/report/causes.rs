//! Which features raised the alarms.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use askama::Template;
use misfit_core::Model;

use super::markup::{KINDS, Markup, bar, kind};
use crate::evaluate::{Evaluation, Outcome};

const SHOWN: usize = 8;

#[derive(Template)]
#[template(path = "report/causes.html")]
struct Causes {
    any_alarm: bool,
    rows: Vec<Row>,
    other_causes: usize,
    other_windows: u64,
}

struct Row {
    name: String,
    windows: u64,
    bar: Markup,
}

pub fn table(model: &Model<'_>, evaluation: &Evaluation) -> Markup {
    // With no alarm to explain, the windows that came nearest to raising one are of interest.
    let any_alarm = evaluation.outcomes().any(|outcome| outcome.verdict.alarm);
    let counts = |o: &&Outcome| o.verdict.anomalous && (o.verdict.alarm || !any_alarm);
    let mut causes: BTreeMap<_, [u64; KINDS.len()]> = BTreeMap::new();
    for Outcome { verdict, anomalous, .. } in evaluation.outcomes().filter(counts) {
        let cause = (verdict.cause.features().next(), verdict.status.name());
        let counts = causes.entry(cause).or_default();
        counts
            .iter_mut()
            .zip(KINDS)
            .for_each(|(count, kind)| *count += u64::from(kind == *anomalous));
    }
    let mut causes: Vec<_> =
        causes.into_iter().map(|(c, n)| (n.iter().sum::<u64>(), c, n)).collect();
    causes.sort_by_key(|(total, ..)| Reverse(*total));

    let (shown, others) = causes.split_at(causes.len().min(SHOWN));
    let mut rows = Vec::new();
    for (total, (feature, status), counts) in shown {
        let name = match (feature.map(|index| model.feature_name(index)), *status) {
            (Some(name), "ok") => name.to_string(),
            (Some(name), fault) => format!("{name}: {fault}"),
            (None, fault) => fault.to_owned(),
        };
        let part = |(k, &count)| (kind(k).0, count as f64 / causes[0].0 as f64);
        let parts: Vec<_> = KINDS.into_iter().zip(counts).map(part).collect();
        rows.push(Row { name, windows: *total, bar: bar(&parts) });
    }
    let other_windows = others.iter().map(|(total, ..)| total).sum();
    Causes { any_alarm, rows, other_causes: others.len(), other_windows }.into()
}

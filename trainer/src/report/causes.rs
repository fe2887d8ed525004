//! Which features raised the alarms.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use misfit_core::Model;

use super::markup::{KINDS, Text, bar, card, kind};
use crate::evaluate::{Evaluation, Outcome};

const SHOWN: usize = 8;

pub fn table(model: &Model<'_>, evaluation: &Evaluation) -> String {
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

    let mut rows = String::new();
    for (total, (feature, status), counts) in causes.iter().take(SHOWN) {
        let name = match (feature.map(|index| model.feature_name(index)), *status) {
            (Some(name), "ok") => name.to_string(),
            (Some(name), fault) => format!("{name}: {fault}"),
            (None, fault) => fault.to_owned(),
        };
        let part = |(k, &count)| (kind(k).0, count as f64 / causes[0].0 as f64);
        let parts: Vec<_> = KINDS.into_iter().zip(counts).map(part).collect();
        let (name, bar) = (Text(name), bar(&parts));
        rows += &format!(r#"<tr><th>{name}<td>{total}<td class="graph">{bar}"#);
    }
    if causes.len() > SHOWN {
        let others: u64 = causes[SHOWN..].iter().map(|(total, ..)| total).sum();
        rows += &format!("<tr><th>{} more<td>{others}<td>", causes.len() - SHOWN);
    }
    let caption = match (any_alarm, causes.is_empty()) {
        (true, _) => "Alarming windows, by the feature that contributed most.",
        (false, false) => {
            "The alarm never came on. These features put single windows over the threshold."
        }
        (false, true) => "No window was over the threshold.",
    };
    card("", "What caused the alarms", caption, &format!("<table>{rows}</table>"))
}

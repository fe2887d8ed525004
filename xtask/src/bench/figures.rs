//! The exact figures that are committed, so that a change cannot make them worse unnoticed.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};

use super::footprint::{self, Footprint};
use super::speed::Speed;
use crate::cross::Cpu;
use crate::workspace;

const FILE: &str = "xtask/figures.json";
const ALLOWED_PERCENT: u64 = 2;

/// Instructions, modelled cycles and sizes, by name.
pub struct Figures(BTreeMap<String, u64>);

impl Figures {
    pub fn new(speeds: &[Speed], footprints: &[Footprint]) -> Self {
        let mut figures = BTreeMap::new();
        for Speed { name, cpu, count, .. } in speeds {
            figures.insert(format!("{cpu}: {name}, instructions"), count.instructions);
            figures.extend(count.cycles.map(|cycles| (format!("{cpu}: {name}, cycles"), cycles)));
        }
        for Footprint { cpu, sizes } in footprints {
            let names = footprint::NAMES.map(|name| format!("{cpu}: {name}, bytes"));
            figures.extend(names.into_iter().zip(*sizes));
        }
        Self(figures)
    }

    /// A case's modelled cycles, or its instructions on a CPU that has no timing model.
    pub fn cost(&self, cpu: Cpu, case: &str) -> Result<u64> {
        self.get(cpu, case, "cycles").or_else(|_| self.get(cpu, case, "instructions"))
    }

    pub fn bytes(&self, cpu: Cpu, name: &str) -> Result<u64> {
        self.get(cpu, name, "bytes")
    }

    fn get(&self, cpu: Cpu, name: &str, unit: &str) -> Result<u64> {
        let key = format!("{}: {name}, {unit}", cpu.name());
        self.0.get(&key).copied().with_context(|| format!("{FILE} lacks `{key}`"))
    }

    pub fn recorded() -> Result<Self> {
        let text = fs::read_to_string(workspace::root().join(FILE)).context(FILE)?;
        Ok(Self(serde_json::from_str(&text).context(FILE)?))
    }

    pub fn record(&self) -> Result<()> {
        Ok(fs::write(workspace::root().join(FILE), serde_json::to_string_pretty(&self.0)? + "\n")?)
    }

    /// Fails if a figure has grown too much, or was never recorded.
    pub fn check(&self, recorded: &Self) -> Result<()> {
        let mut worse = String::new();
        for (name, &now) in &self.0 {
            match recorded.0.get(name) {
                Some(before) if now * 100 <= before * (100 + ALLOWED_PERCENT) => {}
                Some(before) => worse += &format!("\n  {name}: {before} became {now}"),
                None => worse += &format!("\n  {name}: not recorded"),
            }
        }
        ensure!(
            worse.is_empty(),
            "figures are more than {ALLOWED_PERCENT} % above {FILE}; \
             if the cost is meant, run `cargo xtask bench --record`{worse}"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_percent_more_passes_and_anything_beyond_or_unknown_fails() {
        let figure = |name: &str, value| Figures([(name.into(), value)].into());
        let recorded = figure("tiny", 1000);
        assert!(figure("tiny", 500).check(&recorded).is_ok());
        assert!(figure("tiny", 1020).check(&recorded).is_ok());
        let error = figure("tiny", 1021).check(&recorded).unwrap_err();
        assert!(error.to_string().contains("tiny: 1000 became 1021"));
        assert!(figure("small", 1).check(&recorded).is_err());
    }
}

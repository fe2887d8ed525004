//! What a model will take on the device, computed from its shape.

use anyhow::{Result, ensure};
use misfit_core::internals::features::Recipe;
use misfit_core::internals::network::{LayerShape, padded};
use misfit_core::internals::{Context, Outline, Sampling, TermShape};

use super::options::Target;

/// The most that the trainer's notes take in the file of a new model. `model::notes` tests it.
pub const NOTES_BYTES: usize = 102;
/// The most by which a file is shorter than its shape allows: notes, padding and varints.
const UNKNOWN_BYTES: usize = 256;
/// A packed layer starts with its two sides, its layout, its activation and two shifts.
pub const LAYER_HEADER_BYTES: usize = 8;
/// Beside its weights, each row of a layer has a 32-bit bias and a 16-bit multiplier.
const ROW_BYTES: usize = 6;

/// The size of a packed layer, for any CPU.
pub fn layer_bytes(rows: usize, columns: usize) -> usize {
    LAYER_HEADER_BYTES + padded(rows) * (padded(columns) + ROW_BYTES)
}

/// The size of a model with one layer to the code, one back, and centres among the codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearSize {
    /// The values in a code.
    pub code_len: usize,
    /// The centres among the codes.
    pub centres: usize,
    /// The states that they are grouped into, each with its limits; or 0 for a plain codebook.
    pub states: usize,
}

/// What a model takes on the device, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// The model file.
    pub flash: usize,
    /// The working memory.
    pub ram: usize,
}

impl Cost {
    /// Refuses a cost beyond `target`.
    pub fn check(self, target: &Target) -> Result<()> {
        let needs = self.flags_beyond(target);
        ensure!(
            self.is_within(target),
            "this model needs {needs}; allow that, or use a network with smaller layers"
        );
        Ok(())
    }

    fn is_within(self, target: &Target) -> bool {
        target.flash.is_none_or(|flash| self.flash <= flash)
            && target.ram.is_none_or(|ram| self.ram <= ram)
    }

    /// The flags that would allow this cost, for those limits of `target` that it passes.
    pub(super) fn flags_beyond(self, target: &Target) -> String {
        let limits = [("--flash", self.flash, target.flash), ("--ram", self.ram, target.ram)];
        let passed =
            limits.into_iter().filter(|(_, cost, limit)| limit.is_some_and(|limit| *cost > limit));
        Vec::from_iter(passed.map(|(flag, cost, _)| format!("{flag} {cost}"))).join(" ")
    }
}

/// The device's limits, and the parts of the model that already count against them.
pub struct Budget<'a> {
    pub(super) sampling: Sampling<'a>,
    pub(super) recipe: Recipe<'a>,
    pub(super) context: Context<'a>,
    pub(super) features: usize,
    pub(super) scale_records: usize,
    pub(super) target: &'a Target,
    /// Whether a model's states are joined by paths.
    pub has_paths: bool,
}

impl Budget<'_> {
    /// Whether a model of this size is sure to fit.
    pub fn allows(&self, size: LinearSize) -> bool {
        self.cost(size).is_within(self.target)
    }

    /// The flash that a model of this size leaves unused, if there is a limit.
    pub fn spare_flash(&self, size: LinearSize) -> Option<usize> {
        Some(self.target.flash?.saturating_sub(self.cost(size).flash))
    }

    /// The flash that is left for layers, beside everything else in a model of this size.
    pub fn layer_bytes(&self, size: LinearSize) -> Option<usize> {
        let code_len = size.code_len.min(self.features);
        let layers = layer_bytes(code_len, self.features) + layer_bytes(self.features, code_len);
        Some(self.target.flash?.saturating_sub(self.cost(size).flash - layers))
    }

    /// Refuses a network that is sure not to fit, before any time goes into training it. Its encoder
    /// has these `widths`, and it gets up to so many `centres`.
    pub fn check_network(
        &self,
        widths: &[usize],
        is_variational: bool,
        centres: usize,
    ) -> Result<()> {
        let cost = |centres| self.cost_of(widths, is_variational, TermShape::Centre { centres });
        let least = cost(1);
        let least = Cost { flash: least.flash.saturating_sub(UNKNOWN_BYTES), ..least };
        if least.is_within(self.target) { Ok(()) } else { cost(centres).check(self.target) }
    }

    /// The most that a model of this size takes.
    pub(super) fn cost(&self, LinearSize { code_len, centres, states }: LinearSize) -> Cost {
        let nearest = match states {
            0 => TermShape::Centre { centres },
            _ => TermShape::States { states, centres },
        };
        self.cost_of(&[code_len.min(self.features)], false, nearest)
    }

    fn cost_of(&self, widths: &[usize], is_variational: bool, nearest: TermShape) -> Cost {
        let layer = |rows, columns| LayerShape { rows, columns, layout: self.target.cpu.layout() };
        let sides = [&[self.features], widths].concat();
        let encoder =
            Vec::from_iter(sides.array_windows().map(|&[wide, narrow]| layer(narrow, wide)));
        let decoder = Vec::from_iter(encoder.iter().rev().map(|it| layer(it.columns, it.rows)));
        let mut terms = vec![TermShape::Residual, nearest];
        if let (TermShape::States { states, .. }, true) = (nearest, self.has_paths) {
            terms.push(TermShape::Paths { paths: states - 1 });
        }
        let outline = Outline {
            sampling: self.sampling,
            recipe: self.recipe,
            context: self.context,
            scales: self.scale_records,
            encoder: &encoder,
            decoder: &decoder,
            log_variance: encoder.last().copied().filter(|_| is_variational),
            terms: &terms,
            notes_len: NOTES_BYTES,
        };
        Cost { flash: outline.max_file_bytes(), ram: outline.ram_bytes() }
    }
}

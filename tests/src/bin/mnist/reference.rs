//! The models, what PyTorch 2.10 achieved with each in float, and the targets.
//!
//! Its networks had ReLU hidden layers, a linear code and a sigmoid output with cross-entropy, and
//! took 30 epochs of Adam at 0.001 in batches of 256.

use crate::figures::Figures;

pub struct Row {
    pub name: &'static str,
    /// For `misfit train`.
    pub flags: &'static str,
    /// The squared error from clean and from noisy input, the kNN percentage and the AUC.
    pytorch: Option<[f64; 4]>,
    pytorch_negative_elbo: Option<f64>,
}

const fn row(name: &'static str, flags: &'static str, pytorch: [f64; 4]) -> Row {
    Row { name, flags, pytorch: Some(pytorch), pytorch_negative_elbo: None }
}

pub const ROWS: [Row; 11] = [
    row("pca-8", "--kind pca --layers 8", [0.0374, 0.0404, 89.9, 0.869]),
    row("pca-16", "--kind pca --layers 16", [0.0269, 0.0314, 96.4, 0.916]),
    row("pca-64", "--kind pca --layers 64", [0.0091, 0.0175, 97.5, 0.990]),
    row("ae-8", "--kind ae --layers 8", [0.0337, 0.0581, 89.7, 0.954]),
    row("ae-16", "--kind ae --layers 16", [0.0210, 0.0596, 95.9, 0.985]),
    row("ae-64", "--kind ae --layers 64", [0.0036, 0.0406, 97.2, 0.9999]),
    row("ae-deep-8", "--kind ae --layers 256,64,8", [0.0179, 0.0652, 94.5, 0.980]),
    row("dae-64", "--kind dae --layers 64", [0.0080, 0.0082, 97.4, 0.997]),
    Row {
        name: "dae-deep-8",
        flags: "--kind dae --layers 512,256,128,8 --noise mask:0.3",
        pytorch: None,
        pytorch_negative_elbo: None,
    },
    Row {
        pytorch_negative_elbo: Some(139.8),
        ..row("vae-2", "--kind vae --layers 256,128,64,32,2", [0.0358, 0.0620, 79.7, 0.961])
    },
    Row {
        pytorch_negative_elbo: Some(104.7),
        ..row("vae-16", "--kind vae --layers 256,64,16", [0.0130, 0.0632, 95.7, 0.992])
    },
];

pub const HEADER: &str = "\
| model | squared error | from noisy input | kNN, % | kNN, s | AUC by error | AUC by score | shoes caught, % | −ELBO, nats |
| --- | --- | --- | --- | --- | --- | --- | --- | --- |";

impl Row {
    /// A line under [`HEADER`], with PyTorch's figures in brackets.
    pub fn beside(&self, ours: &Figures) -> String {
        let pair = |ours: f64, theirs: Option<f64>, decimals: usize| match theirs {
            Some(theirs) => format!("{ours:.decimals$} ({theirs})"),
            None => format!("{ours:.decimals$}"),
        };
        let pytorch = |column: usize| self.pytorch.map(|figures| figures[column]);
        let cells = [
            format!("`{}`", self.flags),
            pair(ours.error, pytorch(0), 4),
            pair(ours.error_from_noisy, pytorch(1), 4),
            pair(ours.knn_percent, pytorch(2), 1),
            pair(ours.knn_seconds, None, 1),
            pair(ours.auc, pytorch(3), 4),
            pair(ours.score_auc, None, 4),
            pair(ours.shoes_percent, None, 1),
            ours.negative_elbo.map_or(String::new(), |x| pair(x, self.pytorch_negative_elbo, 1)),
        ];
        format!("| {} |", cells.join(" | "))
    }

    /// The targets that `ours` fall short of.
    pub fn misses(&self, ours: &Figures) -> impl Iterator<Item = &'static str> {
        let [error, error_from_noisy, ..] = self.pytorch.unwrap_or([f64::INFINITY; 4]);
        let elbo = ours.negative_elbo.zip(self.pytorch_negative_elbo);
        let met = [
            ("squared error within 5 %", ours.error <= 1.05 * error),
            ("ELBO within 3 nats", elbo.is_none_or(|(ours, theirs)| ours <= theirs + 3.0)),
            match self.name {
                "dae-64" => {
                    ("denoising within 10 %", ours.error_from_noisy <= 1.1 * error_from_noisy)
                }
                "ae-8" => ("kNN of 89 %", ours.knn_percent >= 89.0),
                "ae-64" => (
                    "AUC of 0.999, and shoes over the threshold",
                    ours.score_auc >= 0.999 && ours.shoes_percent >= 95.0,
                ),
                _ => ("", true),
            },
        ];
        met.into_iter().filter(|(_, met)| !met).map(|(target, _)| target)
    }
}

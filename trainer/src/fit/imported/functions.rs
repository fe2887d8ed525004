//! The functions of single elements that both formats have.

use std::f64::consts::{FRAC_2_PI, SQRT_2};

use crate::fit::curve::Function;

pub const RELU: Function = |[x, ..]| x.max(0.0);
pub const CLIP: Function = |[x, least, most]| x.max(least).min(most);
pub const LEAKY_RELU: Function = |[x, slope, _]| if x < 0.0 { slope * x } else { x };
/// An ELU has a gain of 1.
pub const SELU: Function = |[x, depth, gain]| gain * if x < 0.0 { depth * x.exp_m1() } else { x };
pub const TANH_GELU: Function =
    |[x, ..]| 0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044_715 * x.powi(3))).tanh());

/// The function of an operator that has no settings, by its name in either format. Truth is 1.
pub fn named(operator: &str) -> Option<Function> {
    Some(match operator {
        "Relu" | "RELU" => RELU,
        "RELU6" => |[x, ..]| x.clamp(0.0, 6.0),
        "RELU_N1_TO_1" => |[x, ..]| x.clamp(-1.0, 1.0),
        "RELU_0_TO_1" => |[x, ..]| x.clamp(0.0, 1.0),
        "PRelu" | "PRELU" => LEAKY_RELU,
        "ELU" => |[x, ..]| SELU([x, 1.0, 1.0]),
        "Sigmoid" | "LOGISTIC" => |[x, ..]| sigmoid(x),
        "Tanh" | "TANH" => |[x, ..]| x.tanh(),
        "Gelu" | "GELU" => |[x, ..]| 0.5 * x * (1.0 + libm::erf(x / SQRT_2)),
        "HardSwish" | "HARD_SWISH" => |[x, ..]| x * (x / 6.0 + 0.5).clamp(0.0, 1.0),
        "Softplus" => |[x, ..]| softplus(x),
        "Softsign" => |[x, ..]| x / (1.0 + x.abs()),
        "Mish" => |[x, ..]| x * softplus(x).tanh(),
        "Erf" => |[x, ..]| libm::erf(x),
        "Erfc" => |[x, ..]| libm::erfc(x),
        "Exp" | "EXP" => |[x, ..]| x.min(700.0).exp(),
        "Log" | "LOG" => |[x, ..]| x.ln(),
        "Sin" | "SIN" => |[x, ..]| x.sin(),
        "Cos" | "COS" => |[x, ..]| x.cos(),
        "Abs" | "ABS" => |[x, ..]| x.abs(),
        "Sqrt" | "SQRT" => |[x, ..]| x.sqrt(),
        "RSQRT" => |[x, ..]| x.sqrt().recip(),
        "SQUARE" => |[x, ..]| x * x,
        "Reciprocal" => |[x, ..]| x.recip(),
        "Floor" | "FLOOR" => |[x, ..]| x.floor(),
        "Ceil" | "CEIL" => |[x, ..]| x.ceil(),
        "Pow" | "POW" => |[x, y, _]| x.powf(y),
        "Max" | "MAXIMUM" => |[x, y, _]| x.max(y),
        "Min" | "MINIMUM" => |[x, y, _]| x.min(y),
        "FLOOR_DIV" => |[x, y, _]| (x / y).floor(),
        "Mod" | "FLOOR_MOD" => |[x, y, _]| x - y * (x / y).floor(),
        "Equal" | "EQUAL" => |[x, y, _]| (x == y).into(),
        "Greater" | "GREATER" => |[x, y, _]| (x > y).into(),
        "GreaterOrEqual" | "GREATER_EQUAL" => |[x, y, _]| (x >= y).into(),
        "Less" | "LESS" => |[x, y, _]| (x < y).into(),
        "LessOrEqual" | "LESS_EQUAL" => |[x, y, _]| (x <= y).into(),
        "Not" | "LOGICAL_NOT" => |[x, ..]| (x == 0.0).into(),
        "Where" | "SELECT" | "SELECT_V2" => {
            |[condition, x, y]| if condition != 0.0 { x } else { y }
        }
        _ => return None,
    })
}

pub fn sigmoid(x: f64) -> f64 {
    (1.0 + (-x).exp()).recip()
}

fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

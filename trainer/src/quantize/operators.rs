//! Operators to the bytes that the device reads, with the memory that each may reuse.

use anyhow::{Context, Result};
use misfit_core::internals::network::{Amplitude, Tag, Window};

use super::pack::OwnedLayer;
use crate::fit::operator::{Convolution, Gather, Operator, Source, steps, taps};

/// A convolution's `layer`, and the counts that each channel's `padding` reads as.
pub fn convolution(float: &Convolution, layer: &OwnedLayer, padding: &[i16]) -> Vec<u8> {
    let mut body = window_bytes(&float.window);
    body.extend((float.groups as u16).to_le_bytes());
    body.extend(layer.bytes());
    if float.window.is_padded() {
        body.extend(padding.iter().flat_map(|count| count.to_le_bytes()));
    }
    let end = |step| float.outputs_of(step).map(|(place, _)| place + 1).max().unwrap_or(0);
    let moves = steps(&float.window).map(|step| (first_read(&float.window, step), end(step)));
    operator(Tag::Convolution, lead(moves, float.window.inputs().unwrap_or(0)), body)
}

pub fn pool(window: &Window, is_average: bool) -> Vec<u8> {
    let moves = steps(window)
        .zip(1..)
        .map(|(step, places)| (first_read(window, step), places * window.channels));
    let tag = if is_average { Tag::Average } else { Tag::Maximum };
    operator(tag, lead(moves, window.inputs().unwrap_or(0)), window_bytes(window))
}

pub fn amplitudes(each: &[Amplitude], is_inverse: bool) -> Vec<u8> {
    let record = |Amplitude { level, offset, floor, shift }: &Amplitude| {
        [&level.to_le_bytes()[..], &offset.to_le_bytes(), &floor.to_le_bytes(), &[*shift, 0]]
            .concat()
    };
    let tag = if is_inverse { Tag::Logarithms } else { Tag::Amplitudes };
    operator(tag, 0, each.iter().flat_map(record).collect())
}

/// `constants` are the counts of the gather's constants, in order.
pub fn gather(float: &Gather, constants: &[i16]) -> Result<Vec<u8>> {
    let input =
        |source: &Source| if let Source::Input(index) = *source { Some(index) } else { None };
    let sources = Vec::from_iter(float.sources.iter().map(input));
    let len = sources.len();
    let divisors =
        |len: usize| (1..=len.min(u16::MAX.into())).filter(move |&it| len.is_multiple_of(it));
    let shapes = divisors(len).flat_map(|inner| {
        divisors(len / inner).map(move |middle| [len / inner / middle, middle, inner])
    });
    // Of two that are as short, the one with the longer inner loop comes last and is faster.
    let offsets = shapes
        .filter_map(|shape| offsets(&sources, shape, float.inputs))
        .reduce(|a, b| if b.len() <= a.len() { b } else { a });
    let mut body = Vec::from((float.inputs as u32).to_le_bytes());
    body.extend(
        offsets.context("the network reorders too many values at once; use a smaller one")?,
    );
    body.extend(constants.iter().flat_map(|count| count.to_le_bytes()));
    Ok(operator(Tag::Gather, lead(sources.into_iter().zip(1..), float.inputs), body))
}

/// The bytes of an operator whose outputs start `lead_words` before its inputs.
pub fn operator(tag: Tag, lead_words: usize, mut body: Vec<u8>) -> Vec<u8> {
    // The next operator's weights must be aligned too.
    body.resize(body.len().next_multiple_of(4), 0);
    let header = [body.len() as u32, (lead_words as u32) << 8 | (tag as u32) << 4];
    [header.map(u32::to_le_bytes).as_flattened(), &body].concat()
}

/// Whether a chain is dense layers alone, which have a smaller and faster runner.
pub fn are_dense(operators: &[Operator]) -> bool {
    operators
        .iter()
        .all(|it| it.convolution().is_some_and(|it| it.is_dense() && it.curve.is_none()))
}

fn window_bytes(window: &Window) -> Vec<u8> {
    let axes = [window.down, window.across].map(|it| {
        [
            it.inputs,
            it.outputs,
            it.taps,
            it.stride,
            it.dilation,
            it.phases,
            it.crop,
            it.start as usize,
        ]
    });
    axes.as_flattened()
        .iter()
        .chain([&window.channels])
        .flat_map(|&field| (field as u16).to_le_bytes())
        .collect()
}

fn first_read(window: &Window, step: [usize; 2]) -> Option<usize> {
    taps(window, step).flatten().min()
}

/// The words by which outputs must start before this many `inputs`, so that none lands on an input
/// that is yet to be read. Each move reads from some input on, and then writes up to some output.
fn lead(moves: impl Iterator<Item = (Option<usize>, usize)>, inputs: usize) -> usize {
    let (mut needed, mut lead) = (inputs, 0);
    for (first_read, written) in Vec::from_iter(moves).into_iter().rev() {
        lead = lead.max(written.saturating_sub(needed));
        needed = needed.min(first_read.unwrap_or(inputs));
    }
    lead.div_ceil(2)
}

/// The base and the three axes' offsets that add up to the `sources`, if there are such. A constant's
/// offset leads beyond the `inputs`.
fn offsets(sources: &[Option<usize>], shape: [usize; 3], inputs: usize) -> Option<Vec<u8>> {
    let strides = [shape[1] * shape[2], shape[2], 1];
    let index = |at: usize, axis: usize| at / strides[axis] % shape[axis];
    // The lines through the least source have no negative offset.
    let (base, least) =
        sources.iter().zip(0..).filter_map(|(source, at)| Some(((*source)?, at))).min()?;
    let lines = [0, 1, 2].map(|axis| {
        let start = least - index(least, axis) * strides[axis];
        Vec::from_iter(
            (0..shape[axis]).map(|step| Some(sources[start + step * strides[axis]]? - base)),
        )
    });
    let sum = |at| (0..3).try_fold(base, |sum, axis| Some(sum + lines[axis][index(at, axis)]?));
    if sources.iter().enumerate().any(|(at, &source)| source != sum(at)) {
        return None;
    }
    let mut bytes = Vec::from((base as u32).to_le_bytes());
    for line in lines {
        let step =
            line.iter().flatten().fold(0, |step, &offset| greatest_common_divisor(step, offset));
        let counts_up =
            line.iter().enumerate().all(|(index, &offset)| offset == Some(index * step));
        let (step, list) = if counts_up { (step, &[][..]) } else { (step.max(1), &line[..]) };
        let entries = list.iter().map(|offset| offset.unwrap_or(inputs).div_ceil(step));
        bytes.extend((step as u32).to_le_bytes());
        for field in [line.len(), list.len()].into_iter().chain(entries) {
            bytes.extend(u16::try_from(field).ok()?.to_le_bytes());
        }
    }
    Some(bytes)
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

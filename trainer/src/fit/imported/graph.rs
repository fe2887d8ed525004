//! A network as every format has it: numbered tensors, and operators between them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, ensure};

use super::errors::{BRANCHES, DAMAGED, RECURRENT};
use super::tensor::Tensor;

/// An operator, whose settings stay with its format.
pub struct Node {
    pub name: String,
    /// `None` is an input that is left out.
    pub inputs: Vec<Option<usize>>,
    pub outputs: Vec<usize>,
}

impl Node {
    /// Whether its name is among `names`, whichever format's capitals and underscores it has.
    fn is(&self, names: &str) -> bool {
        let name = self.name.replace('_', "");
        names.split_whitespace().any(|it| it.eq_ignore_ascii_case(&name))
    }

    fn is_recurrent(&self) -> bool {
        let name = self.name.to_ascii_uppercase();
        self.is("Loop Scan While SVDF")
            || ["LSTM", "GRU", "RNN", "TENSORLIST"].iter().any(|it| name.contains(it))
    }

    fn has_weights(&self) -> bool {
        self.is("Gemm MatMul Conv ConvTranspose FullyConnected BatchMatMul Conv2D DepthwiseConv2D TransposeConv")
    }
}

/// What a file format knows.
pub trait Format {
    /// The values of a tensor that no operator makes.
    fn stored(&self, tensor: usize) -> Result<Tensor>;
    /// The outputs of the node with this index.
    fn apply(&self, node: usize, operands: &Operands) -> Result<Vec<Tensor>>;
}

/// An operator's inputs.
pub struct Operands(Vec<Option<Tensor>>);

impl Operands {
    pub fn optional(&self, index: usize) -> Option<&Tensor> {
        self.0.get(index)?.as_ref()
    }

    pub fn get(&self, index: usize) -> Result<&Tensor> {
        self.optional(index).context(DAMAGED)
    }

    pub fn integers(&self, index: usize) -> Result<Vec<i64>> {
        self.get(index)?.integers()
    }

    pub fn all(&self) -> Vec<&Tensor> {
        self.0.iter().flatten().collect()
    }
}

pub struct Graph<'a> {
    pub nodes: Vec<Node>,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// The first input's sides, with the batch. `None` is one that the file leaves open.
    pub shape: Option<Vec<Option<usize>>>,
    pub format: Box<dyn Format + 'a>,
}

/// What a graph makes of an input.
pub struct Trace {
    /// For each output, its values or those that it compares with the input.
    pub outputs: Vec<Result<Tensor>>,
    /// The input after any scaler, as the first layer gets it.
    pub scaled_input: Tensor,
}

impl Graph<'_> {
    /// The one input of a network that is not recurrent.
    pub fn input(&self) -> Result<usize> {
        ensure!(!self.nodes.iter().any(Node::is_recurrent), RECURRENT);
        ensure!(
            self.inputs.len() == 1,
            "the network has {} inputs; export it with one",
            self.inputs.len()
        );
        Ok(self.inputs[0])
    }

    pub fn trace(&self, input: &Tensor) -> Result<Trace> {
        let run = Run::new(self, input);
        run.known.borrow_mut().insert(self.input()?, input.clone());
        let outputs = self.outputs.iter().map(|&output| {
            let output = run.reconstruction_behind(output).unwrap_or(output);
            run.evaluate(output)
                .map_err(|error| run.fault_of_structure(output).map_or(error, |it| anyhow!(it)))
        });
        Ok(Trace { outputs: outputs.collect(), scaled_input: run.scaled_input.into_inner() })
    }

    /// The inputs of the first dense layer, for a file that does not state its input's shape.
    pub fn first_width(&self) -> Option<usize> {
        let first = self.nodes.iter().position(Node::has_weights)?;
        let weights = self.nodes[first].inputs.get(1).copied()??;
        let weights = Run::new(self, &Tensor::scalar(0.0)).evaluate(weights).ok()?;
        let fits = |&width: &usize| {
            let row = Tensor::input(&[1, width], &[]).ok();
            self.format.apply(first, &Operands(vec![row, Some(weights.clone())])).is_ok()
        };
        weights.shape().iter().copied().find(fits)
    }
}

struct Run<'a> {
    graph: &'a Graph<'a>,
    /// The node that makes each tensor.
    makers: BTreeMap<usize, usize>,
    known: RefCell<BTreeMap<usize, Tensor>>,
    scaled_input: RefCell<Tensor>,
}

impl<'a> Run<'a> {
    fn new(graph: &'a Graph<'a>, input: &Tensor) -> Self {
        // Of two nodes that claim a tensor, the first counts.
        let nodes = graph.nodes.iter().enumerate().rev();
        let makers =
            nodes.flat_map(|(index, node)| node.outputs.iter().map(move |&it| (it, index)));
        Self {
            graph,
            makers: makers.collect(),
            known: <_>::default(),
            scaled_input: input.clone().into(),
        }
    }

    fn maker(&self, tensor: usize) -> Option<&Node> {
        self.makers.get(&tensor).map(|&index| &self.graph.nodes[index])
    }

    /// The nodes that `tensor` needs, each after those that it needs itself.
    fn nodes_before(&self, tensor: usize) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
        let mut stack = Vec::from_iter(self.makers.get(&tensor).map(|&node| (node, false)));
        while let Some((node, is_ready)) = stack.pop() {
            if is_ready {
                order.push(node);
            } else if seen.insert(node) {
                stack.push((node, true));
                let inputs = self.graph.nodes[node].inputs.iter().flatten();
                stack.extend(inputs.filter_map(|input| Some((*self.makers.get(input)?, false))));
            }
        }
        order
    }

    fn evaluate(&self, tensor: usize) -> Result<Tensor> {
        let mut known = self.known.borrow_mut();
        let value = |known: &BTreeMap<_, Tensor>, tensor| {
            known.get(&tensor).map_or_else(|| self.graph.format.stored(tensor), |it| Ok(it.clone()))
        };
        for index in self.nodes_before(tensor) {
            let node = &self.graph.nodes[index];
            if node.outputs.iter().all(|output| known.contains_key(output)) {
                continue;
            }
            let operands =
                node.inputs.iter().map(|input| input.map(|it| value(&known, it)).transpose());
            let operands = Operands(operands.collect::<Result<_>>()?);
            if node.has_weights()
                && let Some(input) = operands.all().into_iter().find(|it| it.is_scaled_input())
            {
                self.scaled_input.replace(input.clone());
            }
            known.extend(
                node.outputs.iter().copied().zip(self.graph.format.apply(index, &operands)?),
            );
        }
        value(&known, tensor)
    }

    /// The reconstruction, if `output` is a measure of its difference from the input.
    fn reconstruction_behind(&self, mut output: usize) -> Option<usize> {
        let is_input = |tensor| self.evaluate(tensor).is_ok_and(|it| it.is_scaled_input());
        for _ in &self.graph.nodes {
            let node = self.maker(output)?;
            output = match node.inputs[..] {
                [Some(a), Some(b)] if node.is("Sub SquaredDifference") => {
                    return [(a, b), (b, a)].into_iter().find(|it| is_input(it.0)).map(|it| it.1);
                }
                [Some(a), Some(b)] if node.is("Mul") && a == b => a,
                [Some(a), ..]
                    if node.name.starts_with("Reduce")
                        || node.is(
                            "Pow Square Abs Sqrt Mean Sum Identity Reshape Squeeze Unsqueeze",
                        ) =>
                {
                    a
                }
                _ => return None,
            };
        }
        None
    }

    /// What is wrong with the way to `tensor` as a whole. That says more than the first operator
    /// that failed, which is seldom the one to blame.
    fn fault_of_structure(&self, tensor: usize) -> Option<&'static str> {
        // For each tensor that depends on the input, the last layer that it went through.
        let mut layers = BTreeMap::from([(self.graph.inputs[0], None)]);
        let (mut has_branches, mut uses) = (false, BTreeMap::new());
        for index in self.nodes_before(tensor) {
            let node = &self.graph.nodes[index];
            let inputs = node.inputs.iter().flatten();
            let before = BTreeSet::from_iter(inputs.filter_map(|input| layers.get(input).copied()));
            has_branches |= before.len() > 1;
            let Some(&last) = before.last().filter(|_| !node.is("Shape Size ZerosLike")) else {
                continue;
            };
            if node.has_weights() {
                *uses.entry(node.inputs.get(1)).or_insert(0) += 1;
            }
            let last = if node.has_weights() { Some(index) } else { last };
            layers.extend(node.outputs.iter().map(|&output| (output, last)));
        }
        // An unrolled loop uses the same weights at every step.
        has_branches
            .then(|| if uses.values().any(|&count| count > 2) { RECURRENT } else { BRANCHES })
    }
}

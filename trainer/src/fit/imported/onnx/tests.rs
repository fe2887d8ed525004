use half::f16;
use ndarray::Array2;

use super::super::{Boundary, Imported};
use super::schema::{Attribute, Entry, Graph, Model, Node, Tensor, ValueInfo};
use super::*;
use crate::fit::network::Autoencoder;
use crate::fit::operator::Operator;

const WEIGHTS: [f32; 8] = [0.5, -1.0, 0.25, 2.0, 1.5, 0.75, -0.5, 1.0];

/// A node from a line such as `h = MatMul x w`.
fn node(line: &str, attributes: Vec<Attribute>) -> Node {
    let words = Vec::from_iter(line.split(' ').map(String::from));
    let (outputs, op_type, inputs) = (words[..1].to_vec(), words[2].clone(), words[3..].to_vec());
    Node { inputs, outputs, op_type, attributes }
}

fn attribute(name: &str) -> Attribute {
    Attribute { name: name.into(), ..Attribute::default() }
}

fn weights(name: &str) -> Tensor {
    let float_data = WEIGHTS.into();
    Tensor {
        name: name.into(),
        dims: vec![4, 2],
        data_type: schema::FLOAT,
        float_data,
        ..<_>::default()
    }
}

/// Imports a network that takes `s` to the code `a` and the reconstruction `r`, by the weights `w`.
fn import(stored: Tensor, further: Vec<Node>, outputs: &[&str]) -> Result<Autoencoder<Operator>> {
    let chain = ["h = MatMul s w", "a = Relu h", "t = Transpose w", "r = MatMul a t"];
    // The first node that makes a tensor counts, so `further` can replace these.
    let usual = ["s = Identity x"].into_iter().chain(chain).map(|line| node(line, Vec::new()));
    let named = |name: &&str| ValueInfo { name: (*name).into(), kind: None };
    let graph = Graph {
        nodes: further.into_iter().chain(usual).collect(),
        initializers: vec![stored],
        inputs: vec![named(&"x")],
        outputs: outputs.iter().map(named).collect(),
    };
    let file = Model { graph: Some(graph) }.encode_to_vec();
    Imported::new(file, Path::new(""), None)?.autoencoder(&Boundary::default())
}

fn plain() -> Autoencoder<Operator> {
    import(weights("w"), Vec::new(), &["r"]).unwrap()
}

#[test]
fn half_precision_weights_may_be_listed_as_integers_and_cast() {
    let int32_data = WEIGHTS.map(|weight| f16::from_f32(weight).to_bits().into()).into();
    let half =
        Tensor { data_type: schema::FLOAT16, float_data: Vec::new(), int32_data, ..weights("p") };
    let cast = node("w = Cast p", vec![Attribute { integer: 1, ..attribute("to") }]);
    assert_eq!(import(half, vec![cast], &["r"]).unwrap(), plain());
}

#[test]
fn a_constant_or_a_scaler_changes_the_input() {
    let rows = Array2::from_shape_fn((3, 4), |(row, column)| (row + 2 * column) as f32);
    let doubled = vec![
        node("k = Constant", vec![Attribute { float: 2.0, ..attribute("value_float") }]),
        node("s = Mul x k", Vec::new()),
    ];
    let offset = Attribute { floats: vec![1.0; 4], ..attribute("offset") };
    let scaler =
        node("s = Scaler x", vec![offset, Attribute { floats: vec![0.5], ..attribute("scale") }]);
    for (nodes, changed) in [(doubled, &rows * 2.0), (vec![scaler], (&rows - 1.0) * 0.5)] {
        let network = import(weights("w"), nodes, &["r"]).unwrap();
        assert_eq!(network.reconstruct(rows.view()), plain().reconstruct(changed.view()));
    }
}

#[test]
fn the_reconstruction_is_found_beside_the_code_and_behind_its_error() {
    let error =
        || ["d = Sub r x", "q = Mul d d", "e = ReduceMean q"].map(|it| node(it, Vec::new()));
    for outputs in [&["a", "r"][..], &["e"], &["r", "e", "a"]] {
        assert_eq!(import(weights("w"), error().into(), outputs).unwrap(), plain(), "{outputs:?}");
    }
    let two = import(weights("w"), vec![node("u = Tanh r", Vec::new())], &["r", "u"]);
    assert!(two.unwrap_err().to_string().contains("2 of the network's outputs"));
}

#[test]
fn a_clip_needs_a_table_only_with_an_upper_bound() {
    let clipped = |bounds| import(weights("w"), vec![node("a = Clip h", bounds)], &["r"]);
    assert_eq!(clipped(vec![attribute("min")]).unwrap(), plain());
    let relu6 = clipped(vec![attribute("min"), Attribute { float: 6.0, ..attribute("max") }]);
    let curve = relu6.unwrap().encoder[0].convolution().unwrap().curve.clone().unwrap();
    assert_eq!([-1.0, 2.0, 7.0].map(|x| curve.at(x)), [0.0, 2.0, 6.0]);
}

#[test]
fn weights_outside_the_folder_are_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("weights");
    std::fs::write(&outside, 1.5_f32.to_le_bytes()).unwrap();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    let read = |location: &str, from: &str| {
        let external_data = vec![Entry { key: "location".into(), value: location.into() }];
        let tensor = Tensor { data_type: schema::FLOAT, external_data, ..Tensor::default() };
        tensor.values(&folder.path().join(from))?.values()
    };
    assert_eq!(read("weights", "").unwrap().sum(), 1.5);
    for location in ["../weights", outside.to_str().unwrap()] {
        assert!(read(location, "inner").unwrap_err().to_string().contains("outside"));
    }
}

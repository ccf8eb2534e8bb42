//! A network model with its preparation, as an ONNX graph. Gates stay behind: the graph places every row.

mod graph;

use super::Model;
use crate::compute::kernels::Activation;
use crate::prep::{Channel, Compensation, Logicle, Recipe, Transform};
use crate::{Error, Matrix, Result, Tensors};
use graph::{Graph, Value};

const NEWTON_STEPS: usize = 10;

pub fn to_onnx(model: &Model) -> Result<Vec<u8>> {
    let encoder = model
        .mapper
        .encoder()
        .ok_or(Error::input("UMAP and t-SNE are not networks, so they have no ONNX form."))?;
    let (graph, recipe) = (Graph::default(), &model.about.recipe);
    let mut rows = reduce(&graph, prepare(&graph, recipe)?, &model.mapper.basis.to_tensors());
    for layer in &encoder.layers {
        let (weights, bias) = layer.weights.values.split_at(layer.inputs() * layer.outputs());
        rows = graph
            .op("Gemm", &[rows, graph.matrix(layer.outputs(), weights), graph.matrix(layer.outputs(), bias)]);
        rows = match layer.activation {
            Activation::Linear => rows,
            Activation::Relu => graph.op("Relu", &[rows]),
            Activation::Silu => graph.op("Mul", &[rows, graph.op("Sigmoid", &[rows])]),
        };
    }
    let names: Vec<_> = recipe.channels.iter().map(|channel| &channel.name).collect();
    Ok(graph.finish(&model.about.methods, serde_json::json!(names).to_string()))
}

fn prepare(graph: &Graph, recipe: &Recipe) -> Result<Value> {
    let (width, channels) = (recipe.channels.len(), recipe.embedded());
    let mut rows = graph.input("values", None, width);
    match &recipe.compensation {
        Compensation::None => {}
        Compensation::File => rows = graph.op("MatMul", &[rows, graph.input("unmixing", Some(width), width)]),
        Compensation::Matrix(spillover) => {
            let places = spillover.channels.iter().map(|name| recipe.find(name)).collect::<Option<Vec<_>>>();
            let (places, inverse) =
                places.zip(spillover.inverse()).ok_or(Error::damaged_model("spillover matrix"))?;
            let mut unmixing = Matrix::from_fn(width, width, |row, column| f32::from(row == column));
            for (at, value) in inverse.into_iter().enumerate() {
                unmixing.row_mut(places[at / places.len()])[places[at % places.len()]] = value;
            }
            rows = graph.op("MatMul", &[rows, graph.matrix(width, &unmixing.values)]);
        }
    }
    rows = graph.op("Gather", &[rows, graph.indices((0..width).filter(|&at| recipe.channels[at].embed))]);
    let each = |value: &dyn Fn(&Channel) -> f64| graph.row(channels.iter().map(|channel| value(channel)));
    rows = graph.op("Sub", &[rows, each(&|channel| channel.origin)]);
    if let Some(counts) = &recipe.counts {
        let factor = graph.op("Div", &[graph.row([counts.total.into()]), graph.input("totals", None, 1)]);
        rows = graph.op("Log", &[graph.op("Add", &[graph.op("Mul", &[rows, factor]), graph.row([1.0])])]);
    }
    let mut first = 0;
    let runs = channels.chunk_by(|a, b| a.transform == b.transform).map(|run| {
        first += run.len();
        transform(
            graph,
            graph.op("Gather", &[rows, graph.indices(first - run.len()..first)]),
            run[0].transform,
        )
    });
    rows = graph.op("Concat", &runs.collect::<Vec<_>>());
    let missing = graph.op("Or", &[graph.op("IsNaN", &[rows]), graph.op("IsInf", &[rows])]);
    rows = graph.op("Where", &[missing, each(&|channel| channel.mean), rows]);
    rows = graph.op("Sub", &[rows, each(&|channel| recipe.scaling(channel).1)]);
    Ok(graph.op("Mul", &[rows, each(&|channel| recipe.scaling(channel).0)]))
}

fn transform(graph: &Graph, values: Value, transform: Transform) -> Value {
    let with = |op: &str, value: Value, number: f64| graph.op(op, &[value, graph.row([number])]);
    match transform {
        Transform::Linear => values,
        Transform::Arcsinh { cofactor } => graph.op("Asinh", &[with("Div", values, cofactor)]),
        Transform::Log { floor } => {
            with("Div", graph.op("Log", &[with("Max", values, floor)]), std::f64::consts::LN_10)
        }
        Transform::Logicle { t, w, m, a } => {
            let logicle @ Logicle { zero, up, down, b, d } = Logicle::new(t, w, m, a);
            let size = graph.op("Abs", &[values]);
            let logarithmic = with("Div", graph.op("Log", &[with("Add", with("Div", size, up), 1.0)]), b);
            let mut y = graph.op("Min", &[logarithmic, with("Div", size, logicle.slope())]);
            for _ in 0..NEWTON_STEPS {
                let [rising, falling] = [(b, up), (-d, down)]
                    .map(|(rate, scale)| with("Mul", graph.op("Exp", &[with("Mul", y, rate)]), scale));
                let excess =
                    graph.op("Sub", &[with("Add", graph.op("Sub", &[rising, falling]), down - up), size]);
                let slope = graph.op("Add", &[with("Mul", rising, b), with("Mul", falling, d)]);
                y = graph.op("Sub", &[y, graph.op("Div", &[excess, slope])]);
            }
            with("Add", graph.op("Mul", &[y, graph.op("Sign", &[values])]), zero)
        }
    }
}

/// [`crate::graph::Basis`], from its saved form.
fn reduce(graph: &Graph, mut rows: Value, basis: &Tensors) -> Value {
    let (constants, mean) = (&basis["basis.constants"].values, &basis["basis.mean"]);
    let length = |rows: Value| {
        let squares = graph.op("ReduceSum", &[graph.op("Mul", &[rows, rows]), graph.indices([1])]);
        graph.op("Max", &[graph.op("Sqrt", &[squares]), graph.row([1e-30])])
    };
    if constants[0] != 0.0 {
        rows = graph.op("Div", &[rows, length(rows)]);
    }
    rows = mean.iter_rows().fold(rows, |rows, part| graph.op("Sub", &[rows, graph.matrix(part.len(), part)]));
    rows = graph.op("Mul", &[rows, graph.row([constants[1].into()])]);
    let ratio = graph
        .op("Min", &[graph.op("Div", &[graph.row([constants[2].into()]), length(rows)]), graph.row([1.0])]);
    rows = graph.op("Mul", &[rows, graph.op("Mul", &[ratio, graph.op("Sub", &[graph.row([2.0]), ratio])])]);
    basis
        .get("basis.axes")
        .map_or(rows, |axes| graph.op("MatMul", &[rows, graph.matrix(axes.columns, &axes.values)]))
}

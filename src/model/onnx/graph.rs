//! The few messages of `onnx.proto` that a feed-forward graph needs, and a way to build one.

use prost::Message;

const FLOAT: i32 = 1;
const INT64: i32 = 7;
const OPSET: i64 = 13;
const IR_VERSION: i64 = 7;

/// `name { field: type = "kind" "tag" }` is a message with those fields.
macro_rules! messages {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* })*) => {
        $(#[derive(Clone, PartialEq, Message)] struct $name { $($(#[$meta])* $field: $type),* })*
    };
}

messages! {
    ModelProto {
        #[prost(int64, tag = "1")] ir_version: i64,
        #[prost(string, tag = "2")] producer_name: String,
        #[prost(string, tag = "6")] doc_string: String,
        #[prost(message, required, tag = "7")] graph: GraphProto,
        #[prost(message, required, tag = "8")] opset_import: OperatorSet,
        #[prost(message, required, tag = "14")] metadata_props: Entry
    }
    OperatorSet { #[prost(int64, tag = "2")] version: i64 }
    Entry { #[prost(string, tag = "1")] key: String, #[prost(string, tag = "2")] value: String }
    GraphProto {
        #[prost(message, repeated, tag = "1")] node: Vec<Node>,
        #[prost(string, tag = "2")] name: String,
        #[prost(message, repeated, tag = "5")] initializer: Vec<Tensor>,
        #[prost(message, repeated, tag = "11")] input: Vec<ValueInfo>,
        #[prost(message, repeated, tag = "12")] output: Vec<ValueInfo>
    }
    Node {
        #[prost(string, repeated, tag = "1")] input: Vec<String>,
        #[prost(string, tag = "2")] output: String,
        #[prost(string, tag = "4")] op_type: String,
        #[prost(message, optional, tag = "5")] attribute: Option<Attribute>
    }
    Attribute {
        #[prost(string, tag = "1")] name: String,
        #[prost(int64, tag = "3")] integer: i64,
        #[prost(int32, tag = "20")] kind: i32
    }
    Tensor {
        #[prost(int64, repeated, packed = "false", tag = "1")] dims: Vec<i64>,
        #[prost(int32, tag = "2")] data_type: i32,
        #[prost(string, tag = "8")] name: String,
        #[prost(bytes = "vec", tag = "9")] raw_data: Vec<u8>
    }
    ValueInfo { #[prost(string, tag = "1")] name: String, #[prost(message, required, tag = "2")] kind: TypeProto }
    TypeProto { #[prost(message, required, tag = "1")] tensor_type: TensorType }
    TensorType { #[prost(int32, tag = "1")] elem_type: i32, #[prost(message, required, tag = "2")] shape: Shape }
    Shape { #[prost(message, repeated, tag = "1")] dim: Vec<Dimension> }
    Dimension { #[prost(int64, optional, tag = "1")] value: Option<i64>, #[prost(string, optional, tag = "2")] param: Option<String> }
}

/// A value in the graph.
#[derive(Clone, Copy)]
pub(super) struct Value(usize);

#[derive(Default)]
pub(super) struct Graph {
    proto: std::cell::RefCell<GraphProto>,
    names: std::cell::RefCell<Vec<String>>,
}

/// A matrix of floats. `None` rows is any number.
fn matrix_info(name: &str, rows: Option<usize>, columns: usize) -> ValueInfo {
    let dimension = |size: Option<usize>| Dimension {
        value: size.map(|size| size as i64),
        param: size.is_none().then(|| "rows".to_owned()),
    };
    let shape = Shape { dim: vec![dimension(rows), dimension(Some(columns))] };
    ValueInfo {
        name: name.to_owned(),
        kind: TypeProto { tensor_type: TensorType { elem_type: FLOAT, shape } },
    }
}

impl Graph {
    fn name(&self, name: Option<&str>) -> (Value, String) {
        let mut names = self.names.borrow_mut();
        let (value, name) = (Value(names.len()), name.map_or(format!("v{}", names.len()), str::to_owned));
        names.push(name.clone());
        (value, name)
    }

    pub fn input(&self, name: &str, rows: Option<usize>, columns: usize) -> Value {
        self.proto.borrow_mut().input.push(matrix_info(name, rows, columns));
        self.name(Some(name)).0
    }

    fn constant(&self, dims: &[usize], data_type: i32, bytes: &[u8]) -> Value {
        let ((value, name), dims) = (self.name(None), dims.iter().map(|&size| size as i64).collect());
        self.proto.borrow_mut().initializer.push(Tensor { dims, data_type, name, raw_data: bytes.to_vec() });
        value
    }

    pub fn matrix(&self, columns: usize, values: &[f32]) -> Value {
        self.constant(&[values.len() / columns, columns], FLOAT, bytemuck::cast_slice(values))
    }

    /// One number for each column, or one for all.
    pub fn row(&self, values: impl IntoIterator<Item = f64>) -> Value {
        let values: Vec<_> = values.into_iter().map(|value| value as f32).collect();
        self.matrix(values.len(), &values)
    }

    pub fn indices(&self, indices: impl IntoIterator<Item = usize>) -> Value {
        let indices: Vec<_> = indices.into_iter().map(|index| index as i64).collect();
        self.constant(&[indices.len()], INT64, bytemuck::cast_slice(&indices))
    }

    /// `Gather` and `Concat` work on columns.
    pub fn op(&self, op_type: &str, inputs: &[Value]) -> Value {
        let input = inputs.iter().map(|value| self.names.borrow()[value.0].clone()).collect();
        let attribute = ["Gather", "Concat"].contains(&op_type).then(|| Attribute {
            name: "axis".to_owned(),
            integer: 1,
            kind: 2,
        });
        let (value, output) = self.name(None);
        self.proto.borrow_mut().node.push(Node { input, output, op_type: op_type.to_owned(), attribute });
        value
    }

    /// The last operation's result is the output, `map`.
    pub fn finish(self, description: &str, columns: String) -> Vec<u8> {
        let mut graph = GraphProto {
            name: "lowland".to_owned(),
            output: vec![matrix_info("map", None, 2)],
            ..self.proto.into_inner()
        };
        graph.node.last_mut().expect("a graph has operations").output = "map".to_owned();
        let model = ModelProto {
            ir_version: IR_VERSION,
            producer_name: "Lowland".to_owned(),
            doc_string: description.to_owned(),
            graph,
            opset_import: OperatorSet { version: OPSET },
            metadata_props: Entry { key: "columns".to_owned(), value: columns },
        };
        model.encode_to_vec()
    }
}

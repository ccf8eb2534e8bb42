//! A network's weights in host memory.

use super::Pass;
use crate::compute::Device;
use crate::compute::kernels::Activation;
use crate::job::Job;
use crate::random::Random;
use crate::{Error, Matrix, Result, Tensors};

#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// A row for each input, then the bias.
    pub weights: Matrix,
    pub activation: Activation,
}

impl Layer {
    pub fn inputs(&self) -> usize {
        self.weights.rows - 1
    }

    pub fn outputs(&self) -> usize {
        self.weights.columns
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Network {
    pub layers: Vec<Layer>,
}

const ACTIVATIONS: [(&str, Activation); 3] =
    [("linear", Activation::Linear), ("relu", Activation::Relu), ("silu", Activation::Silu)];

impl Network {
    /// Layers between the given widths, with weights uniform within 1/√inputs. The last layer is linear.
    pub fn random(widths: &[usize], hidden: Activation, random: &mut Random) -> Self {
        let layers = widths.windows(2).enumerate().map(|(at, pair)| {
            let bound = (pair[0] as f32).sqrt().recip();
            Layer {
                weights: Matrix::from_fn(pair[0] + 1, pair[1], |_, _| bound * (2.0 * random.uniform() - 1.0)),
                activation: if at + 2 == widths.len() { Activation::Linear } else { hidden },
            }
        });
        Self { layers: layers.collect() }
    }

    pub fn then(mut self, next: Self) -> Self {
        self.layers.extend(next.layers);
        self
    }

    pub fn inputs(&self) -> usize {
        self.layers[0].inputs()
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs()
    }

    /// The network that multiplies its input by `before` and its output by `after`.
    pub fn scaled(mut self, before: f32, after: f32) -> Self {
        let weights = self.inputs() * self.layers[0].outputs();
        self.layers[0].weights.values[..weights].iter_mut().for_each(|weight| *weight *= before);
        let last = self.layers.len() - 1;
        self.layers[last].weights.values.iter_mut().for_each(|weight| *weight *= after);
        self
    }

    /// A row gets the same bits whatever its companions.
    pub async fn apply(&self, device: &Device, rows: &Matrix, job: Job<'_>) -> Result<Matrix> {
        let units = self.inputs() + self.layers.iter().map(Layer::outputs).sum::<usize>();
        let part_values = if device.is_gpu() { 1 << 23 } else { 1 << 18 };
        // Parts of one size, since each costs as much as a full one.
        let parts = rows.rows.div_ceil((part_values / units).max(256)).max(1);
        let part_rows = rows.rows.div_ceil(parts).max(1);
        let pass = Pass::forward_only(device, self, part_rows);
        let mut pending = Vec::new();
        for part in rows.values.chunks(part_rows * rows.columns) {
            job.checkpoint(pending.len(), parts).await?;
            let count = part.len() / rows.columns;
            device.write(&pass.values(0), 0, part);
            pass.forward(pass.all());
            pending.push(device.read(&pass.output().part(0..count * self.outputs())));
        }
        let mut values = Vec::with_capacity(rows.rows * self.outputs());
        for part in pending {
            values.extend(part.await?);
        }
        Ok(Matrix::new(rows.rows, self.outputs(), values))
    }

    /// Jᵀ times each row of `directions`, with J the Jacobian at the same row of `rows`.
    pub async fn pull_back(&self, device: &Device, rows: &Matrix, directions: &Matrix) -> Result<Matrix> {
        let pass = Pass::new(device, self, rows.rows);
        device.write(&pass.values(0), 0, &rows.values);
        device.write(&pass.gradient(self.layers.len()), 0, &directions.values);
        pass.forward(pass.all());
        pass.backward(pass.all());
        Ok(Matrix::new(rows.rows, rows.columns, device.read(&pass.gradient(0)).await?))
    }

    /// Tensors named `{name}.{layer}.{activation}`.
    pub fn store(&self, name: &str, tensors: &mut Tensors) {
        for (at, layer) in self.layers.iter().enumerate() {
            let activation = ACTIVATIONS[layer.activation as usize].0;
            tensors.insert(format!("{name}.{at}.{activation}"), layer.weights.clone());
        }
    }

    /// Takes the network of this name out of `tensors`, if there is one.
    pub fn take(name: &str, inputs: usize, outputs: usize, tensors: &mut Tensors) -> Result<Option<Self>> {
        let mut layers: Vec<Layer> = Vec::new();
        while let Some(layer) = ACTIVATIONS.iter().find_map(|&(kind, activation)| {
            Some(Layer { weights: tensors.remove(&format!("{name}.{}.{kind}", layers.len()))?, activation })
        }) {
            if layer.weights.rows != layers.last().map_or(inputs, Layer::outputs) + 1 || layer.outputs() == 0
            {
                return Err(Error::damaged_model(name));
            }
            layers.push(layer);
        }
        match layers.last() {
            None => Ok(None),
            Some(last) if last.outputs() == outputs && last.activation == Activation::Linear => {
                Ok(Some(Self { layers }))
            }
            Some(_) => Err(Error::damaged_model(name)),
        }
    }
}

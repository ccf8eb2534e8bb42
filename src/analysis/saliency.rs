//! Which features move some rows towards a target row on a network's map.

use crate::compute::Device;
use crate::job::Job;
use crate::methods::Mapper;
use crate::nn::Network;
use crate::{Error, Matrix, Result, plane};

/// The basis is nearly linear, so it is followed at fewer points of the path than the network.
const SEGMENTS: usize = 4;
const STEPS_PER_SEGMENT: usize = 32;

/// One value for each input column, averaged over the rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Attribution {
    /// Jᵀ (y_b − y_a). Positive means that raising the feature moves a towards b.
    ///
    /// For one row, J is taken at that row. For a group it is averaged along the way to b: inside a cluster, a
    /// sharp map is flat in just those features that set the cluster apart.
    pub saliency: Vec<f32>,
    /// Along the line from a to b. They sum to ‖y_b − y_a‖².
    pub integrated_gradients: Vec<f32>,
    /// b − a, which says which way a feature has to change to earn its integrated gradient.
    pub changes: Vec<f32>,
}

impl Attribution {
    pub fn zeros(columns: usize) -> Self {
        Self {
            saliency: vec![0.0; columns],
            integrated_gradients: vec![0.0; columns],
            changes: vec![0.0; columns],
        }
    }
}

/// The target is the member of `to` nearest its median on the map. Several mappers are an ensemble: each has its
/// own map and target, so its saliency is scaled to unit length, and its integrated gradients to a sum of 1.
pub async fn explain(mappers: &[&Mapper], from: &Matrix, to: &Matrix, job: Job<'_>) -> Result<Attribution> {
    if from.rows == 0 || to.rows == 0 {
        return Err(Error::input("Saliency needs at least one row to start from and one to go to."));
    }
    let mut mean = Attribution::zeros(from.columns);
    for (done, mapper) in mappers.iter().enumerate() {
        let [start, end] = [done, done + 1].map(|done| done as f32 / mappers.len() as f32);
        let own = explain_one(mapper, from, to, job.part(start, end)).await?;
        if mappers.len() == 1 {
            return Ok(own);
        }
        let length = own.saliency.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt() as f32;
        let share = |size: f32| if size > 0.0 { (size * mappers.len() as f32).recip() } else { 0.0 };
        add(&mut mean.changes, &own.changes, share(1.0));
        add(&mut mean.saliency, &own.saliency, share(length));
        add(
            &mut mean.integrated_gradients,
            &own.integrated_gradients,
            share(own.integrated_gradients.iter().sum()),
        );
    }
    Ok(mean)
}

async fn explain_one(mapper: &Mapper, from: &Matrix, to: &Matrix, job: Job<'_>) -> Result<Attribution> {
    let encoder =
        mapper.encoder().ok_or(Error::input("UMAP and t-SNE are not networks, so they have no saliency."))?;
    let (cpu, columns) = (&Device::cpu(), from.columns);
    let starts = mapper.place(cpu, from, Job::unwatched()).await?.positions;
    let ends = mapper.place(cpu, to, Job::unwatched()).await?.positions;
    let [x, y] = plane::middle(ends.iter().copied());
    let off_middle = |row: usize| (ends[row][0] - x).hypot(ends[row][1] - y);
    let target =
        (0..to.rows).min_by(|&a, &b| off_middle(a).total_cmp(&off_middle(b))).expect("`to` has rows");

    let Attribution { mut saliency, integrated_gradients: mut integrated, mut changes } =
        Attribution::zeros(columns);
    for (done, (row, start)) in from.iter_rows().zip(starts).enumerate() {
        let direction = [ends[target][0] - start[0], ends[target][1] - start[1]];
        let change: Vec<_> = to.row(target).iter().zip(row).map(|(end, start)| end - start).collect();
        add(&mut changes, &change, (from.rows as f32).recip());
        // The ends and the middles of the segments.
        let path = Matrix::from_fn(2 * SEGMENTS + 1, columns, |at, column| {
            row[column] + change[column] * at as f32 / (2 * SEGMENTS) as f32
        });
        let gradients = along(encoder, &mapper.basis.apply(cpu, &path).await?, direction).await?;
        if from.rows == 1 {
            saliency = mapper.basis.pull_back(row, gradients.row(SEGMENTS));
        }
        for segment in 0..SEGMENTS {
            let mut shares = mapper.basis.pull_back(path.row(2 * segment + 1), gradients.row(segment));
            if from.rows > 1 {
                add(&mut saliency, &shares, ((SEGMENTS * from.rows) as f32).recip());
            }
            shares.iter_mut().zip(&change).for_each(|(share, change)| *share *= change);
            add(&mut integrated, &shares, ((SEGMENTS * from.rows) as f32).recip());
        }
        job.checkpoint(done + 1, from.rows).await?;
    }
    Ok(Attribution { saliency, integrated_gradients: integrated, changes })
}

/// The mean gradient over each segment of `path`, and last the gradient at its start.
async fn along(encoder: &Network, path: &Matrix, direction: [f32; 2]) -> Result<Matrix> {
    let count = SEGMENTS * STEPS_PER_SEGMENT + 1;
    let segments: Vec<_> = (0..count).map(|at| (at / STEPS_PER_SEGMENT) as u32).collect();
    let points = Matrix::from_fn(count, path.columns, |at, column| {
        let (segment, share) =
            (at / STEPS_PER_SEGMENT, ((at % STEPS_PER_SEGMENT) as f32 + 0.5) / STEPS_PER_SEGMENT as f32);
        match segment {
            SEGMENTS => path.row(0)[column],
            _ => path.row(2 * segment)[column] * (1.0 - share) + path.row(2 * segment + 2)[column] * share,
        }
    });
    let gradients =
        encoder.pull_back(&Device::cpu(), &points, &Matrix::new(count, 2, direction.repeat(count))).await?;
    Ok(gradients.group_means(&segments, SEGMENTS + 1).0)
}

fn add(sums: &mut [f32], values: &[f32], weight: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}

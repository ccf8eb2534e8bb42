//! Traag, Waltman and van Eck's Leiden algorithm for modularity: move nodes, refine each community into connected
//! parts, merge the parts into nodes, and repeat.

use std::collections::VecDeque;

use super::number_by_size;
use crate::Result;
use crate::compute::kernels::Edge;
use crate::graph::Graph;
use crate::job::Job;
use crate::random::Random;

const MOST_LEVELS: usize = 30;
/// Nodes between two checkpoints.
const PART_NODES: usize = 4096;

/// Each row's community, in no order. A higher `resolution` makes more of them.
pub async fn leiden(mut graph: Graph, resolution: f32, job: Job<'_>) -> Result<Vec<u32>> {
    let mut random = Random::new(0, "leiden");
    let mut node_of: Vec<u32> = (0..graph.rows() as u32).collect();
    let mut communities = node_of.clone();
    for level in 0..MOST_LEVELS {
        let strengths: Vec<f64> = graph.strengths().into_iter().map(f64::from).collect();
        let mut order: Vec<_> = (0..graph.rows()).collect();
        random.shuffle(&mut order);
        let penalty = f64::from(resolution) / strengths.iter().sum::<f64>();
        let job = job.part(level as f32 / (level + 2) as f32, 1.0);
        let mut state = Level { graph: &graph, strengths, penalty, links: Links::new(graph.rows()), job };
        state.move_nodes(&order, &mut communities).await?;
        let mut parts = state.refine(&order, &communities).await?;
        let count = number_by_size(&mut parts);
        if count == graph.rows() {
            break;
        }
        number_by_size(&mut communities);
        let mut merged = vec![0; count];
        parts.iter().zip(&communities).for_each(|(&part, &community)| merged[part as usize] = community);
        node_of.iter_mut().for_each(|node| *node = parts[*node as usize]);
        (graph, communities) = (state.merge(&parts, count).await?, merged);
    }
    Ok(node_of.iter().map(|&node| communities[node as usize]).collect())
}

/// Sums edges' weights by the group at their far end.
struct Links {
    sums: Vec<f64>,
    /// The groups of the latest sum, each with its weight.
    found: Vec<(u32, f64)>,
}

impl Links {
    fn new(groups: usize) -> Self {
        Self { sums: vec![0.0; groups], found: Vec::new() }
    }

    fn sum<'a>(&mut self, edges: impl Iterator<Item = &'a Edge>, group_of: &[u32]) -> &[(u32, f64)] {
        self.found.clear();
        for edge in edges {
            let group = group_of[edge.to as usize];
            self.found.extend((self.sums[group as usize] == 0.0).then_some((group, 0.0)));
            self.sums[group as usize] += f64::from(edge.weight);
        }
        self.found
            .iter_mut()
            .for_each(|(group, weight)| *weight = std::mem::take(&mut self.sums[*group as usize]));
        &self.found
    }
}

struct Level<'a> {
    graph: &'a Graph,
    strengths: Vec<f64>,
    penalty: f64,
    links: Links,
    job: Job<'a>,
}

impl Level<'_> {
    fn totals(&self, group_of: &[u32]) -> Vec<f64> {
        let mut totals = vec![0.0; group_of.len()];
        group_of
            .iter()
            .zip(&self.strengths)
            .for_each(|(&group, strength)| totals[group as usize] += strength);
        totals
    }

    /// Moves a node to the group, among those at the end of its `allowed` edges, that gains most by it.
    fn settle(
        &mut self,
        node: usize,
        allowed: impl Fn(usize) -> bool,
        group_of: &mut [u32],
        totals: &mut [f64],
    ) {
        let (home, strength) = (group_of[node], self.strengths[node]);
        totals[home as usize] -= strength;
        let edges =
            self.graph.of(node).iter().filter(|edge| edge.to as usize != node && allowed(edge.to as usize));
        let links = self.links.sum(edges, group_of);
        let gain = |(group, weight): (u32, f64)| weight - self.penalty * strength * totals[group as usize];
        let staying = links.iter().copied().find(|&(group, _)| group == home).unwrap_or((home, 0.0));
        let best = links
            .iter()
            .fold(staying, |best, &link| if gain(link) > gain(best) + 1e-9 { link } else { best });
        group_of[node] = best.0;
        totals[best.0 as usize] += strength;
    }

    async fn checkpoint(&self, nodes_done: usize) -> Result<()> {
        if nodes_done.is_multiple_of(PART_NODES) { self.job.checkpoint(0, 1).await } else { Ok(()) }
    }

    async fn move_nodes(&mut self, order: &[usize], communities: &mut [u32]) -> Result<()> {
        let (mut totals, mut queue) = (self.totals(communities), VecDeque::from(order.to_vec()));
        let mut queued = vec![true; order.len()];
        for done in 0.. {
            let Some(node) = queue.pop_front() else { break };
            self.checkpoint(done).await?;
            let home = communities[node];
            queued[node] = false;
            self.settle(node, |_| true, communities, &mut totals);
            for other in
                self.graph.of(node).iter().map(|edge| edge.to as usize).filter(|_| communities[node] != home)
            {
                if communities[other] != communities[node] && !std::mem::replace(&mut queued[other], true) {
                    queue.push_back(other);
                }
            }
        }
        Ok(())
    }

    /// Only a node that is still alone may join a part, so every part stays connected.
    async fn refine(&mut self, order: &[usize], communities: &[u32]) -> Result<Vec<u32>> {
        let mut parts: Vec<_> = (0..order.len() as u32).collect();
        let (mut totals, mut alone) = (self.strengths.clone(), vec![true; order.len()]);
        for (done, &node) in order.iter().enumerate() {
            self.checkpoint(done).await?;
            if alone[node] {
                self.settle(node, |other| communities[other] == communities[node], &mut parts, &mut totals);
                alone[parts[node] as usize] &= parts[node] as usize == node;
            }
        }
        Ok(parts)
    }

    async fn merge(mut self, parts: &[u32], count: usize) -> Result<Graph> {
        let mut members = vec![Vec::new(); count];
        parts.iter().enumerate().for_each(|(node, &part)| members[part as usize].push(node));
        let mut merged = Graph { starts: vec![0], edges: Vec::new() };
        for (done, nodes) in members.into_iter().enumerate() {
            self.checkpoint(done).await?;
            let links = self.links.sum(nodes.iter().flat_map(|&node| self.graph.of(node)), parts);
            merged.edges.extend(links.iter().map(|&(to, weight)| Edge { to, weight: weight as f32 }));
            merged.starts.push(merged.edges.len() as u32);
        }
        Ok(merged)
    }
}

//! Writes a map as CSV or NPY, or as an FCS file for each sample.

use rayon::prelude::*;

use super::run::Run;
use super::tables::{text_cell, text_line};
use super::{Engine, MapFormat};
use crate::analysis::populations;
use crate::io::fcs::{self, ADDED_RANGE};
use crate::io::{Labels, names, npy};
use crate::methods::{Placement, UNLABELLED};
use crate::prep::{Chunk, Prepared};
use crate::{Result, plane};

/// Takes chunks in order.
pub(super) struct MapFiles<'a> {
    engine: &'a Engine,
    run: &'a Run,
    data: &'a Prepared,
    format: MapFormat,
    /// Clusters of all rows.
    found: Vec<Labels>,
    csv: Csv<'a>,
    /// Of the samples' files, without their extensions.
    stems: Vec<String>,
    begun: usize,
    /// The name of the file that is being written, and its writer if it is FCS.
    open: Option<(String, Option<Fcs>)>,
}

impl<'a> MapFiles<'a> {
    pub fn new(
        engine: &'a Engine,
        run: &'a Run,
        data: &'a Prepared,
        format: MapFormat,
        found: Vec<Labels>,
    ) -> Self {
        let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
        let mut stems: Vec<_> = data.samples.iter().map(|sample| stem(sample.dataset.name())).collect();
        names::make_unique(&mut stems);
        Self { engine, run, data, format, found, csv: Csv::new(data), stems, begun: 0, open: None }
    }

    pub fn write(&mut self, chunk: &Chunk, placement: &Placement) -> Result<()> {
        self.begin_through(chunk.sample)?;
        let (name, fcs) = self.open.as_ref().expect("a file has begun");
        let bytes = match fcs {
            Some(fcs) => fcs.events(chunk, placement, &self.groups(placement, chunk.rows.start))?,
            None if self.format == MapFormat::Npy => bytemuck::cast_slice(&placement.positions).to_vec(),
            None => self.csv.rows(chunk, placement, &self.groups(placement, chunk.rows.start)),
        };
        self.engine.send_file(name, bytes, false);
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.begin_through(self.stems.len() - 1)?;
        self.close();
        Ok(())
    }

    fn close(&mut self) {
        self.open.take().into_iter().for_each(|(name, _)| self.engine.send_file(&name, Vec::new(), true));
    }

    /// A sample that keeps no rows still gets its FCS file.
    fn begin_through(&mut self, sample: usize) -> Result<()> {
        while self.begun <= if self.format == MapFormat::Fcs { sample } else { 0 } {
            self.close();
            let (kinds, own) = (self.groups(&Placement::default(), 0), &self.data.samples[self.begun]);
            let (name, head, fcs) = match self.format {
                MapFormat::Csv => ("map.csv".to_owned(), self.csv.head(&kinds), None),
                MapFormat::Npy => ("map.npy".to_owned(), npy::header(self.data.rows(), 2, false), None),
                MapFormat::Fcs => {
                    let frame = self.run.model.as_ref().map(|model| model.about.frame);
                    let fcs = Fcs::new(
                        &own.dataset,
                        frame.unwrap_or_else(|| plane::bounds(&self.run.placement.positions)),
                    )?;
                    (
                        format!("{}_lowland.fcs", self.stems[self.begun]),
                        fcs.head(own.rows(), &kinds),
                        Some(fcs),
                    )
                }
            };
            self.engine.send_file(&name, head, false);
            (self.open, self.begun) = (Some((name, fcs)), self.begun + 1);
        }
        Ok(())
    }

    /// Every grouping of the placed rows, of which the first is row `first`.
    fn groups(&self, placement: &Placement, first: usize) -> Vec<Labels> {
        let populations = self.run.populations.borrow();
        let found = self.found.iter().map(|all| Labels {
            title: all.title.clone(),
            names: all.names.clone(),
            codes: all.codes[first..][..placement.positions.len()].to_vec(),
        });
        let named =
            (!populations.is_empty()).then(|| populations::assign(&populations, &placement.positions));
        self.run.own_clusters(placement).into_iter().chain(found).chain(named).collect()
    }
}

struct Csv<'a> {
    data: &'a Prepared,
    has_ids: bool,
    labels: Vec<String>,
}

impl<'a> Csv<'a> {
    fn new(data: &'a Prepared) -> Self {
        let mut labels = data.label_titles();
        labels
            .retain(|title| (0..data.samples.len()).any(|sample| data.text_labels(sample, title).is_some()));
        Self { data, labels, has_ids: data.samples.iter().any(|sample| sample.dataset.ids.is_some()) }
    }

    fn head(&self, groups: &[Labels]) -> Vec<u8> {
        let fixed = ["file", "row", "id", "map_x", "map_y", "unfamiliar"]
            .into_iter()
            .filter(|&title| self.has_ids || title != "id");
        let own = fixed.map(str::to_owned).chain(groups.iter().map(|group| group.title.to_lowercase()));
        let mut titles: Vec<_> = own.chain(self.labels.iter().cloned()).collect();
        names::make_unique(&mut titles);
        text_line(titles)
    }

    fn rows(&self, chunk: &Chunk, placement: &Placement, groups: &[Labels]) -> Vec<u8> {
        let dataset = &self.data.samples[chunk.sample].dataset;
        let labels: Vec<_> =
            self.labels.iter().map(|title| self.data.text_labels(chunk.sample, title)).collect();
        let (file, ids, has_ids) = (text_cell(dataset.name()), dataset.ids.as_ref(), self.has_ids);
        let lines =
            (0..chunk.kept.len()).into_par_iter().with_min_len(1024).fold(Vec::new, |mut text, at| {
                let (row, [x, y]) = (chunk.kept[at] as usize, placement.positions[at]);
                text.extend_from_slice(file.as_bytes());
                let mut add = |cell: &str| {
                    text.push(b',');
                    text.extend_from_slice(cell.as_bytes());
                };
                add(itoa::Buffer::new().format(row + 1));
                if has_ids {
                    add(&text_cell(ids.and_then(|ids| ids.of(row)).unwrap_or_default()));
                }
                add(ryu::Buffer::new().format(x));
                add(ryu::Buffer::new().format(y));
                add(if placement.unfamiliar[at] { "1" } else { "0" });
                let own =
                    labels.iter().map(|labels| labels.and_then(|(labels, first)| labels.of(first + row)));
                for name in groups.iter().map(|group| group.of(at)).chain(own) {
                    add(&text_cell(name.unwrap_or_default()));
                }
                text.push(b'\n');
                text
            });
        lines.collect::<Vec<_>>().concat()
    }
}

struct Fcs {
    writer: fcs::Writer,
    corner: [f32; 2],
    scale: f32,
}

impl Fcs {
    fn new(dataset: &crate::io::Dataset, [left, bottom, right, top]: [f32; 4]) -> Result<Self> {
        dataset
            .cytometry()
            .ok_or(dataset.source.error("only FCS files can be exported as FCS. Export a CSV instead."))?;
        let scale = (ADDED_RANGE - 1.0) / (right - left).max(top - bottom).max(1e-30);
        Ok(Self { writer: fcs::Writer::new(&dataset.source)?, corner: [left, bottom], scale })
    }

    fn head(&self, count: usize, groups: &[Labels]) -> Vec<u8> {
        let fixed = [("map_x", ADDED_RANGE), ("map_y", ADDED_RANGE), ("unfamiliar", 2.0)]
            .map(|(name, range)| (name.to_owned(), range));
        let ranges = groups
            .iter()
            .map(|group| (group.title.to_lowercase(), (group.names.len() + 2).next_power_of_two() as f32));
        let mut notes =
            vec![("LOWLAND_MAP".to_owned(), format!("{},{},{}", self.corner[0], self.corner[1], self.scale))];
        notes.extend(groups.iter().map(|group| {
            (format!("LOWLAND_{}", group.title.to_uppercase()), serde_json::json!(group.names).to_string())
        }));
        self.writer.head(count, &fixed.into_iter().chain(ranges).collect::<Vec<_>>(), &notes)
    }

    /// A group is numbered from 1, and 0 is none.
    fn events(&self, chunk: &Chunk, placement: &Placement, groups: &[Labels]) -> Result<Vec<u8>> {
        self.writer.events(chunk.span.clone(), &chunk.kept, |at| {
            let place = |axis: usize| {
                ((placement.positions[at][axis] - self.corner[axis]) * self.scale)
                    .clamp(0.0, ADDED_RANGE - 1.0)
            };
            let numbers = groups
                .iter()
                .map(|group| if group.codes[at] == UNLABELLED { 0.0 } else { group.codes[at] as f32 + 1.0 });
            [place(0), place(1), placement.unfamiliar[at].into()].into_iter().chain(numbers).collect()
        })
    }
}

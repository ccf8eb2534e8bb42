//! A map that is kept, with its model and its data.

use std::cell::RefCell;
use std::rc::Rc;

use super::{DataSummary, Field, Map, RunId, RunInfo};
use crate::analysis::populations::{self, Population};
use crate::figure::Values;
use crate::io::{Labels, names};
use crate::job::Job;
use crate::methods::{Mapper, Placement};
use crate::model::Model;
use crate::prep::Prepared;
use crate::{Bulk, Error, Result};

/// The title of the clusters that a method itself makes.
const OWN_CLUSTERS: &str = "Cluster";

pub(super) struct Data {
    pub prepared: Prepared,
    pub summary: DataSummary,
    /// The column that was read last, which a figure asks for again.
    pub latest_column: RefCell<Option<(String, Vec<f32>)>>,
}

#[derive(Default)]
pub(super) struct Run {
    pub id: u32,
    pub title: String,
    pub model: Option<Rc<Model>>,
    pub data: Option<Rc<Data>>,
    pub placement: Placement,
    pub seconds: f32,
    pub stopped: bool,
    /// The labels that the model learnt from, if they are known.
    pub trained_on: Option<String>,
    /// Shared by all runs on one model's map.
    pub populations: Rc<RefCell<Vec<Population>>>,
    pub found: RefCell<Vec<Labels>>,
    /// Further networks from the next seeds.
    pub ensemble: RefCell<Vec<Rc<Mapper>>>,
}

impl Data {
    /// For the fields that need no map.
    pub fn labels(&self, field: &Field) -> Result<Labels> {
        match field {
            Field::Label(title) | Field::Column(title) => self.prepared.labels(title),
            Field::File => Ok(self.prepared.files()),
            _ => Err(Error::input("That needs a finished map.")),
        }
    }

    pub async fn values(&self, field: &Field, job: Job<'_>) -> Result<Values> {
        let Field::Column(name) = field else { return self.labels(field).map(Values::categories) };
        if let Some((_, values)) = self.latest_column.borrow().as_ref().filter(|(latest, _)| latest == name) {
            return Ok(Values::numbers(values.clone()));
        }
        let values = self.prepared.gather(None, &[&*self.prepared.channel(name)?], job).await?.values;
        self.latest_column.replace(Some((name.clone(), values.clone())));
        Ok(Values::numbers(values))
    }
}

impl Run {
    pub fn model(&self) -> Result<&Rc<Model>> {
        self.model.as_ref().ok_or(Error::input("An imported map has no model."))
    }

    pub fn data(&self) -> Result<&Rc<Data>> {
        self.data.as_ref().ok_or(Error::input("This model has no rows yet. Place a file on it first."))
    }

    pub fn info(&self) -> RunInfo {
        let (about, mapper) = self.model.as_ref().map(|model| (&model.about, &model.mapper)).unzip();
        let own = self.own_clusters(&Placement::default()).map(|clusters| clusters.title);
        RunInfo {
            id: RunId(self.id),
            title: self.title.clone(),
            settings: about.map(|about| about.settings.clone()),
            data: self.data.as_ref().map(|data| data.summary.clone()),
            methods: about
                .map_or(format!("The map was imported from {}.", self.title), |about| about.methods.clone()),
            seconds: self.seconds,
            stopped: self.stopped,
            used_labels: about.is_some_and(|about| about.used_labels),
            is_network: mapper.and_then(Mapper::encoder).is_some(),
            decodes: mapper.and_then(Mapper::decoder).is_some(),
            unfamiliar: self.placement.unfamiliar.iter().filter(|&&flag| flag).count(),
            groupings: own
                .into_iter()
                .chain(self.found.borrow().iter().map(|found| found.title.clone()))
                .collect(),
            populations: self.populations.borrow().clone(),
        }
    }

    pub fn map(&self) -> Box<Map> {
        Box::new(Map { run: self.info(), positions: Bulk(self.placement.positions.as_flattened().to_vec()) })
    }

    /// The method's clusters of these rows, numbered from 1.
    pub fn own_clusters(&self, placement: &Placement) -> Option<Labels> {
        let names =
            (1..=self.model.as_ref()?.mapper.centres()?.rows).map(|number| number.to_string()).collect();
        Some(Labels { title: OWN_CLUSTERS.to_owned(), names, codes: placement.clusters.clone() })
    }

    pub fn labels(&self, field: &Field) -> Result<Labels> {
        match field {
            Field::Population => {
                Ok(populations::assign(&self.populations.borrow(), &self.placement.positions))
            }
            Field::Unfamiliar => Ok(Labels {
                title: "Likeness to the training data".to_owned(),
                names: vec!["Familiar".to_owned(), "Unfamiliar".to_owned()],
                codes: self.placement.unfamiliar.iter().map(|&flag| flag.into()).collect(),
            }),
            Field::Found(title) => {
                let found = self.found.borrow().iter().find(|found| found.title == *title).cloned();
                let own = || self.own_clusters(&self.placement).filter(|own| own.title == *title);
                found.or_else(own).ok_or_else(|| {
                    Error::input(format!(
                        "This map has no clusters \"{title}\". It has: {}.",
                        names::list(&self.info().groupings)
                    ))
                })
            }
            _ => self.data()?.labels(field),
        }
    }

    pub async fn values(&self, field: &Field, job: Job<'_>) -> Result<Values> {
        if let Field::Column(_) = field {
            self.data()?.values(field, job).await
        } else {
            self.labels(field).map(Values::categories)
        }
    }
}

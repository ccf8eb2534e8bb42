//! What each subcommand asks of the engine.

use std::path::Path;

use lowland::compute::Backend;
use lowland::engine::{Export, Field, MapFormat, Reply, Role, RunInfo, Selection, Task};
use lowland::figure::{Figure, Theme};
use lowland::{Error, Result};
use resvg::{tiny_skia, usvg};

use crate::arguments::{Action, Arguments, Results};
use crate::reports;
use crate::session::{Session, expand};

const BRIEF_BYTES: u64 = 50_000_000;

pub fn perform(Arguments { action, backend }: Arguments) -> Result<()> {
    let computes = !matches!(action, Action::Inspect { .. } | Action::Convert { .. } | Action::Onnx { .. });
    let backend = if backend == Backend::Auto && is_brief(&action) { Backend::Cpu } else { backend };
    let session = Session::start(computes.then_some(backend))?;
    match action {
        Action::Inspect { file, json, layer } => {
            reports::inspect(&session.inputs([file], Role::Any)?, layer.as_deref(), json)?
        }
        Action::Convert { inputs, output, raw, preparation } => {
            let npy = extension(&output, &["npy", "csv"])? == "npy";
            if raw {
                session.save(
                    &output,
                    Task::ConvertRaw { npy, layer: preparation.adjustments.layer },
                    session.inputs(inputs, Role::Any)?,
                )?;
            } else {
                session.open(&inputs, preparation)?;
                session.save(&output, Task::Convert { npy }, Vec::new())?;
            }
        }
        Action::Fit { inputs, model, methods, keep_clusters, results, settings, preparation } => {
            settings.check()?;
            results.check(&session)?;
            session.check_targets(model.iter().chain(&methods))?;
            let (summary, labels) = session.open(&inputs, preparation)?;
            if !summary.cytometry
                && results.output.iter().any(|path| map_format(path) == Some(MapFormat::Fcs))
            {
                return Err(Error::input("Only FCS files can be exported as FCS. Export a CSV instead."));
            }
            let run = session.run(Task::Fit { settings, labels: labels.clone() }, Vec::new())?;
            if run.used_labels {
                session.terminal.say("This map learnt from the labels, so it cannot be evidence for them.");
            }
            let run = results.save(&session, run, labels, keep_clusters)?;
            model.iter().try_for_each(|path| {
                session.save(path, Task::Export { run: run.id, what: Export::Model }, Vec::new())
            })?;
            methods
                .iter()
                .try_for_each(|path| session.terminal.write(path, &format!("{}\n", run.methods)))?;
        }
        Action::Project { model, inputs, results, annotations } => {
            results.check(&session)?;
            let (run, (inputs, labels)) =
                (session.open_model(&model)?.id, session.annotated(&inputs, &annotations)?);
            match (&results.output[..], map_format(&results.output[0])) {
                ([output], Some(format)) if results.find.is_none() && results.counts.is_none() => {
                    session.save(output, Task::Stream { run, format }, inputs)?;
                }
                _ => {
                    let run = session.run(Task::Project { run }, inputs)?;
                    run.data
                        .iter()
                        .flat_map(|data| &data.warnings)
                        .for_each(|sentence| session.terminal.say(sentence));
                    results.save(&session, run, labels, false)?;
                }
            }
        }
        Action::Score { data, map, k, sample, map_layer, json, preparation } => {
            session.open(&[data], preparation)?;
            let run = session.run(Task::Import { layer: map_layer }, session.inputs([map], Role::Any)?)?.id;
            let Reply::Scores(scores) = session.task(Task::Score { run, k, sample }, Vec::new())? else {
                unreachable!()
            };
            reports::scores(&scores, json);
        }
        Action::Explain { model, inputs, from, from_row, to, ensemble, json, annotations } => {
            let (run, (inputs, labels)) =
                (session.open_model(&model)?.id, session.annotated(&inputs, &annotations)?);
            let run = session.run(Task::Project { run }, inputs)?;
            let field =
                if annotations.labels.is_some() { label_field(&run, labels) } else { groups(&run, labels) };
            let field = field.ok_or(Error::input("There are no groups to compare. Give --labels."))?;
            let group = |name| Selection::Category { field: field.clone(), name };
            let from = from.map_or_else(|| Selection::Row(from_row.unwrap_or(1) - 1), group);
            let task = Task::Explain { run: run.id, from, to: group(to), models: ensemble };
            let Reply::Saliency(saliency) = session.task(task, Vec::new())? else { unreachable!() };
            reports::saliency(&saliency, json);
        }
        Action::Onnx { model, output } => {
            session.save(
                &output,
                Task::Export { run: session.open_model(&model)?.id, what: Export::Onnx },
                Vec::new(),
            )?;
        }
    }
    session.finish()
}

/// Whether the CPU would be done in about the time that a GPU takes to start.
fn is_brief(action: &Action) -> bool {
    let Action::Project { model, inputs, results, .. } = action else { return false };
    let files = inputs.iter().chain([model]).flat_map(|path| expand(path).unwrap_or_default());
    let bytes: u64 = files.filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    results.find.is_none() && bytes < BRIEF_BYTES
}

fn extension(path: &Path, allowed: &[&'static str]) -> Result<&'static str> {
    let own =
        allowed.iter().find(|allowed| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(allowed)));
    own.copied().ok_or(Error::file(
        path.display().to_string(),
        format!("its name must end in .{}.", allowed.join(" or .")),
    ))
}

fn map_format(path: &Path) -> Option<MapFormat> {
    let formats = [("csv", MapFormat::Csv), ("npy", MapFormat::Npy), ("fcs", MapFormat::Fcs)];
    formats.into_iter().find(|(name, _)| extension(path, &[name]).is_ok()).map(|(_, format)| format)
}

fn label_field(run: &RunInfo, named: Option<String>) -> Option<Field> {
    named.or(run.data.as_ref()?.labels.first().cloned()).map(Field::Label)
}

/// The run's most telling groups.
fn groups(run: &RunInfo, labels: Option<String>) -> Option<Field> {
    let populations = (!run.populations.is_empty()).then_some(Field::Population);
    populations.or(run.groupings.last().cloned().map(Field::Found)).or(label_field(run, labels))
}

impl Results {
    fn check(&self, session: &Session) -> Result<()> {
        self.output
            .iter()
            .try_for_each(|path| extension(path, &["csv", "npy", "fcs", "svg", "png"]).map(drop))?;
        session.check_targets(self.output.iter().chain(&self.counts))
    }

    fn save(
        &self,
        session: &Session,
        mut info: RunInfo,
        labels: Option<String>,
        keep_clusters: bool,
    ) -> Result<RunInfo> {
        let run = info.id;
        if let Some(by) = self.find {
            info = session.run(Task::Cluster { run, by, detail: self.detail }, Vec::new())?;
            if keep_clusters {
                info = session
                    .run(Task::Outline { run, field: Field::Found(by.title().to_owned()) }, Vec::new())?;
            }
        }
        if info.unfamiliar > 0 {
            session
                .terminal
                .say(&format!("Rows flagged as unlike anything in training: {}.", info.unfamiliar));
        }
        let groups = groups(&info, labels);
        for path in &self.output {
            let what = map_format(path).map_or_else(|| self.figure(&info, groups.clone()), Export::Map);
            session.save(path, Task::Export { run, what }, Vec::new())?;
            if extension(path, &["png"]).is_ok() {
                session.terminal.rework(|svg| to_png(svg, self.width))?;
            }
        }
        if let Some(path) = &self.counts {
            let groups = groups.ok_or(Error::input(
                "There are no populations, clusters or labels to count. Give --find or --labels.",
            ))?;
            session.save(path, Task::Export { run, what: Export::Counts(groups) }, Vec::new())?;
        }
        Ok(info)
    }

    fn figure(&self, run: &RunInfo, groups: Option<Field>) -> Export {
        let among =
            |list: &[String], name: &str| list.iter().find(|own| own.eq_ignore_ascii_case(name)).cloned();
        let labels = run.data.as_ref().map_or(&[][..], |data| &data.labels);
        let colour = match self.colour.as_deref() {
            None => groups,
            Some("density") => None,
            Some("file") => Some(Field::File),
            Some("population") if !run.populations.is_empty() => Some(Field::Population),
            Some("unfamiliar") => Some(Field::Unfamiliar),
            Some(name) => among(&run.groupings, name)
                .map(Field::Found)
                .or(among(labels, name).map(Field::Label))
                .or(Some(Field::Column(name.to_owned()))),
        };
        let theme = if self.dark { Theme::Dark } else { Theme::Light };
        Export::Figure {
            figure: Figure { pixels: self.width, theme, density: colour.is_none(), only: Vec::new() },
            colour,
        }
    }
}

fn to_png(svg: &[u8], width: usize) -> Result<Vec<u8>> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::input(format!("The figure could not be drawn: {cause}."));
    let mut options = usvg::Options::default();
    options.fontdb_mut().load_system_fonts();
    let any_family = options.fontdb.faces().find_map(|face| Some(face.families.first()?.0.clone()));
    options.fontdb_mut().set_sans_serif_family(
        any_family.ok_or(failed(&"this computer has no fonts, so write .svg instead"))?,
    );
    let tree = usvg::Tree::from_data(svg, &options).map_err(|error| failed(&error))?;
    let scale = width as f32 / tree.size().width();
    let mut picture = tiny_skia::Pixmap::new(width as u32, (tree.size().height() * scale) as u32)
        .ok_or(failed(&"it is too large"))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut picture.as_mut());
    picture.encode_png().map_err(|error| failed(&error))
}

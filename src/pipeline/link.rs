//! The phase in which the stages of a graphics pipeline meet. Each module's [`Pipeline`] pauses for it, once it is normalized.

use spirv::{ExecutionModel, StorageClass};

use super::{Phase, Pipeline};
use crate::diagnostics::{Error, InterfaceStatistics, LinkError};
use crate::ir::{Module, Value};
use crate::passes::interface::link::{Boundary, PASS, PipelineStage, Unread, drop_unread_members, order_stages};
use crate::passes::opt::{dce, simplify};
use crate::passes::{Progress, Unit};

/// How often one boundary is packed. Only an output that its own stage reads back can make work for another round.
const MAX_ROUNDS: usize = 16;

impl Phase {
    /// The last phase that each stage goes through before it meets the others.
    pub const BEFORE_LINK: Self = Self::Legalize;
}

/// The modules of one graphics pipeline.
pub(crate) struct Linker<'a> {
    pub pipelines: Vec<Pipeline<'a>>,
    /// In the order in which they run.
    pub stages: Vec<PipelineStage>,
}

impl<'a> Linker<'a> {
    /// Takes modules that have just been lifted, and refuses them unless they are the stages of one pipeline.
    pub fn new(pipelines: Vec<Pipeline<'a>>) -> Result<Self, LinkError> {
        let modules: Vec<&Module> = pipelines.iter().map(|pipeline| &pipeline.unit.module).collect();
        let stages = order_stages(&modules)?;
        Ok(Self { pipelines, stages })
    }

    /// Takes every module through this phase. `for_views` keeps what depends on the view apart from the rest.
    pub fn link(&mut self, for_views: bool) -> Result<Vec<InterfaceStatistics>, LinkError> {
        for position in 0..self.pipelines.len() {
            self.in_module(position, |pipeline| pipeline.run_through(Phase::BEFORE_LINK))?;
        }
        let mut boundaries = Vec::new();
        for pair in self.stages.windows(2) {
            let (stages, cfg) = ([pair[0], pair[1]], self.pipelines[pair[1].module].unit.cfg());
            let boundary = Boundary::new(stages, self.modules(stages))?;
            boundary.check_match(self.modules(stages), &cfg)?;
            boundaries.push(boundary);
        }
        if self.pipelines[0].unit.options.passes.allows(PASS.name) {
            for boundary in &mut boundaries {
                self.forward(boundary)?;
            }
            let (mut has_new_stores, mut has_new_loads) =
                (vec![false; self.pipelines.len()], vec![false; self.pipelines.len()]);
            for boundary in boundaries.iter_mut().rev() {
                let [writer, reader] = self.pack(boundary, for_views)?;
                has_new_stores[boundary.writer.module] |= writer;
                has_new_loads[boundary.reader.module] |= reader;
            }
            for position in 0..self.pipelines.len() {
                if has_new_stores[position] {
                    self.in_module(position, Pipeline::simplify)?;
                } else if has_new_loads[position] {
                    self.in_module(position, |pipeline| pipeline.run_all(&[&simplify::PASS, &dce::PASS]))?;
                }
            }
        }
        Ok(boundaries.iter().map(|boundary| boundary.statistics).collect())
    }

    /// Does something with one module, which an error then names.
    pub fn in_module<T>(
        &mut self,
        position: usize,
        work: impl FnOnce(&mut Pipeline<'a>) -> Result<T, Error>,
    ) -> Result<T, LinkError> {
        work(&mut self.pipelines[position]).map_err(|error| LinkError::new(&[position], error))
    }

    fn modules(&self, stages: [PipelineStage; 2]) -> [&Module; 2] {
        stages.map(|stage| &self.pipelines[stage.module].unit.module)
    }

    fn unit(&mut self, stage: PipelineStage) -> &mut Unit<'a> {
        let unit = &mut self.pipelines[stage.module].unit;
        unit.remarks.pass = PASS.name;
        unit
    }

    /// Runs one step on a stage, and says whether its code has changed.
    fn step(&mut self, stage: PipelineStage, step: impl FnOnce(&mut Unit) -> Progress) -> Result<bool, LinkError> {
        let progress = self.in_module(stage.module, |pipeline| pipeline.step(PASS.name, |unit| Ok(step(unit))))?;
        Ok(progress.is_change())
    }

    fn forward(&mut self, boundary: &mut Boundary) -> Result<(), LinkError> {
        let writer = self.unit(boundary.writer);
        let is_fast = writer.floats.is_fast();
        if let Some(known) = boundary.find_known(writer)
            && self.step(boundary.reader, |unit| boundary.forward(unit, &known, is_fast))?
        {
            self.in_module(boundary.reader.module, Pipeline::clean_up)?;
        }
        Ok(())
    }

    /// Leaves the clean-up for later where it can, as most stages are changed on both sides. Says which of the writer
    /// and the reader need one.
    fn pack(&mut self, boundary: &mut Boundary, for_views: bool) -> Result<[bool; 2], LinkError> {
        let (writer, reader) = (boundary.writer, boundary.reader);
        let mut has_new_reader = !boundary.is_rasterized() && self.step(reader, drop_unread_members)?;
        for round in 0..MAX_ROUNDS {
            let mut per_view: Vec<Value> = Vec::new();
            if for_views && boundary.is_rasterized() {
                per_view = self.in_module(writer.module, Pipeline::find_per_view_outputs)?;
            }
            let read = boundary.survey(self.unit(reader), StorageClass::Input);
            let written = boundary.survey(self.unit(writer), StorageClass::Output);
            let packing = boundary.plan([&written, &read], &per_view);
            boundary.explain_packing(self.unit(writer), &packing, round > 0);
            let mut has_new_writer = false;
            if packing.is_change {
                has_new_reader |= self.step(reader, |unit| boundary.pack_inputs(unit, &packing, &read))?;
                has_new_writer = self.step(writer, |unit| boundary.pack_outputs(unit, &packing, &written))?;
                let [from, to] = self.modules([writer, reader]);
                boundary.refresh_outputs(from)?;
                if !boundary.is_rasterized() || written.has_reads() {
                    boundary.refresh_inputs(to)?;
                }
            }
            if !boundary.is_rasterized() {
                let unread = Unread::find(boundary, self.unit(reader));
                has_new_writer |= self.step(writer, |unit| unread.drop_stores(boundary, unit))?;
            }
            if !has_new_writer {
                break;
            }
            // Only where the writer reads its own outputs can more of them die.
            if !written.has_reads() && writer.model != ExecutionModel::TaskEXT {
                if writer.model != self.stages[0].model {
                    self.in_module(writer.module, |pipeline| pipeline.run(&dce::PASS))?;
                }
                return Ok([true, has_new_reader]);
            }
            self.in_module(writer.module, Pipeline::clean_up)?;
        }
        Ok([false, has_new_reader])
    }
}

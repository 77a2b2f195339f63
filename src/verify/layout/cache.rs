//! Keeps a layout from one run to the next. Making one takes longer than a brief run does, and most seeds give the same.

use spirv::ExecutionModel;

use super::Layout;
use crate::verify::Stop;
use crate::verify::program::Program;
use crate::verify::world::World;

/// The latest layout of one program.
pub struct LayoutCache<'a> {
    program: &'a Program,
    latest: Option<Layout<'a>>,
}

impl<'a> LayoutCache<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, latest: None }
    }

    /// The layout for a run. Either way, `world` gets a region for each of the program's variables.
    pub fn get(&mut self, stage: ExecutionModel, subgroup_size: usize, world: &mut World) -> Result<&Layout<'a>, Stop> {
        let layout = match self.latest.take() {
            Some(latest) if latest.fits(self.program, stage, subgroup_size, world) => latest,
            _ => Layout::new(self.program, stage, subgroup_size, world)?,
        };
        Ok(self.latest.insert(layout))
    }
}

impl Layout<'_> {
    fn fits(&self, program: &Program, stage: ExecutionModel, subgroup_size: usize, world: &mut World) -> bool {
        if stage != self.stage || (self.has_cooperative_matrices && subgroup_size != self.subgroup_size) {
            return false;
        }
        let mut given = self.given.iter();
        given.all(|&(value, cell)| self.ask(program, value, world) == cell)
    }
}

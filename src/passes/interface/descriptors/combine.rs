//! Makes a combined image sampler of the image at a binding, and of the sampler that shares the binding, if one does.
//!
//! Where the two meet, the combined descriptor is loaded. Any other use of the image takes it out of that. The
//! sampler's variable is left unused.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Dim;

use super::paths::{DescriptorPath, Paths, without_copy};
use super::variables::{RewriteObstacle, with_element};
use crate::analysis::descriptors::{binding_point, descriptor_variables};
use crate::diagnostics::Error;
use crate::ir::{Cursor, Module, Op, Shape, Type, Value};
use crate::options::BindingPoint;
use crate::passes::{Progress, Unit};

/// The `Sampled` operand of a storage image.
const STORAGE_IMAGE: u32 = 2;

pub(super) fn run(unit: &mut Unit) -> Result<Progress, Error> {
    combine(unit).map_err(|obstacle| obstacle.refusal(&unit.module, "make a combined image sampler of"))
}

fn combine(unit: &mut Unit) -> Result<Progress, RewriteObstacle> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let (images, samplers) = select(module, &unit.options.resources.combine_samplers)?;
    if images.is_empty() {
        return Ok(Progress::Unchanged);
    }
    let mut combiner = Combiner {
        pointers: Paths::new(images.iter().copied()),
        images: Paths::new([]),
        samplers: Paths::new(samplers.iter().copied()),
        sources: FxHashMap::default(),
    };
    for &image in &images {
        point_to_combined(module, image);
    }
    for &block in cfg.blocks() {
        module.rebuild_body(block, |cursor, inst| combiner.visit(cursor, inst));
    }
    let is_rewritten = |inst| combiner.pointers.get(inst).is_some() || combiner.sources.contains_key(&inst);
    combiner.pointers.check_remaining_uses(module, cfg, is_rewritten)?;
    if let Err(mut obstacle) = combiner.samplers.check_remaining_uses(module, cfg, |_| false) {
        if module.op(obstacle.inst) == Op::SampledImage {
            obstacle.cause = "it also samples an image that it is not combined with".into();
        }
        return Err(obstacle);
    }
    Ok(Progress::Changed)
}

/// The images and the samplers to combine. One list serves many shaders, so a buffer or a storage image on it stays.
fn select(module: &Module, points: &[BindingPoint]) -> Result<(Vec<Value>, Vec<Value>), RewriteObstacle> {
    let mut listed = descriptor_variables(module);
    listed.retain(|&(variable, _)| binding_point(module, variable).is_some_and(|point| points.contains(&point)));
    let (mut images, mut samplers) = (Vec::new(), Vec::new());
    let mut image_points = FxHashSet::default();
    for &(variable, ty) in &listed {
        let element = module.strip_arrays(ty);
        if module.shape(element) == Shape::Image && can_be_sampled(module, element) {
            images.push(variable);
            image_points.insert(binding_point(module, variable));
        }
    }
    for &(variable, ty) in &listed {
        let is_alone = !image_points.contains(&binding_point(module, variable));
        if module.shape(ty) == Shape::Sampler && is_alone {
            return Err(RewriteObstacle::new(variable, variable, "no image shares its binding"));
        }
        if module.shape(module.strip_arrays(ty)) == Shape::Sampler && !is_alone {
            samplers.push(variable);
        }
    }
    Ok((images, samplers))
}

fn can_be_sampled(module: &Module, image: Type) -> bool {
    let sampled = module.literal_operand(module.declaration(image), 5);
    sampled != STORAGE_IMAGE && !(module.image_dim(image) == Some(Dim::DimBuffer) && module.preamble.is_at_least(6))
}

/// Makes a pointer to images one to combined image samplers.
fn point_to_combined(module: &mut Module, pointer: Value) {
    let image = module.block_of(pointer).expect("the pointer is typed");
    let combined = module.intern_type(Op::TypeSampledImage, &[image]);
    module[pointer].ty = with_element(module, module.ty(pointer), combined);
}

struct Combiner {
    /// The pointers that led to images, and now lead to combined image samplers.
    pointers: Paths,
    /// The images that have been loaded through those.
    images: Paths,
    /// The pointers to samplers that are combined, and what has been loaded through them.
    samplers: Paths,
    /// The pointer that each image, and each combined image sampler, has been loaded through.
    sources: FxHashMap<Value, Value>,
}

impl Combiner {
    fn visit(&mut self, cursor: &mut Cursor, inst: Value) {
        if let Some(path) = self.samplers.extended_by(cursor.module, inst) {
            self.samplers.insert(inst, path);
            return;
        }
        if let Some(path) = self.pointers.extended_by(cursor.module, inst) {
            if cursor.module.op(inst) == Op::Load {
                self.load_image(cursor, inst, path);
            } else {
                point_to_combined(cursor.module, inst);
                self.pointers.insert(inst, path);
            }
        } else if let Some(path) = self.images.extended_by(cursor.module, inst) {
            self.sources.insert(inst, self.sources[&cursor.module.operand(inst, 0)]);
            self.images.insert(inst, path);
        } else if cursor.module.op(inst) == Op::SampledImage {
            self.load_pair(cursor.module, inst);
        }
        cursor.keep(inst);
    }

    /// Makes the load of an image take it out of the combined descriptor. The load of an array is left to be refused.
    fn load_image(&mut self, cursor: &mut Cursor, load: Value, path: DescriptorPath) {
        if cursor.module.shape(cursor.module.ty(load)) != Shape::Image {
            return;
        }
        let pointer = cursor.module.operand(load, 0);
        let combined = cursor.load(pointer);
        cursor.module[combined].decorations = cursor.module[load].decorations;
        cursor.module.rewrite(load, Op::Image, &[combined]);
        self.sources.extend([(combined, pointer), (load, pointer)]);
        self.images.insert(load, path);
    }

    /// Makes an `OpSampledImage` a load, if it pairs an image with its own sampler.
    fn load_pair(&mut self, module: &mut Module, inst: Value) {
        let [image_value, sampler_value] = module.args(inst);
        let (Some(image), Some(sampler)) = (self.images.get(image_value), self.samplers.get(sampler_value)) else {
            return;
        };
        let same_indices = image.indices.len() == sampler.indices.len()
            && image
                .indices
                .iter()
                .zip(&sampler.indices)
                .all(|(&a, &b)| is_same_index(module, a, b));
        if !same_indices || binding_point(module, image.variable) != binding_point(module, sampler.variable) {
            return;
        }
        let pointer = self.sources[&image_value];
        module.rewrite(inst, Op::Load, &[pointer]);
        // The two types may differ in whether they claim to hold depths.
        module[inst].ty = module.pointee(pointer).expect("the pointer is typed");
        if image.is_non_uniform || sampler.is_non_uniform {
            module.mark_non_uniform(inst);
        }
        self.sources.insert(inst, pointer);
    }
}

fn is_same_index(module: &Module, a: Value, b: Value) -> bool {
    let [a, b] = [a, b].map(|index| without_copy(module, index));
    a == b
        || module
            .constant_int(a)
            .is_some_and(|number| module.constant_int(b) == Some(number))
}

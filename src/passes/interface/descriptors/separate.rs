//! Splits each combined image sampler into an image and a sampler at the same binding, as WebGPU needs.
//!
//! Every variable, parameter, pointer and load of one gets two twins, for the image and for the sampler. The two are put
//! together again where an instruction samples.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::StorageClass;

use super::variables::{RewriteObstacle, name_after, replace_variables, with_element};
use crate::analysis::Cfg;
use crate::analysis::descriptors::is_descriptor_struct;
use crate::diagnostics::Error;
use crate::edit::retype;
use crate::ir::{Cursor, Module, Op, Operands, Shape, Type, Value};
use crate::passes::{Progress, Unit};

const SUFFIXES: [&str; 2] = ["_image", "_sampler"];

pub(super) fn run(unit: &mut Unit) -> Result<Progress, Error> {
    separate(unit).map_err(|obstacle| obstacle.refusal(&unit.module, "separate the image and the sampler of"))
}

fn separate(unit: &mut Unit) -> Result<Progress, RewriteObstacle> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut twins = SplitSamplers::default();
    let mut parts = FxHashMap::default();
    for variable in module.roots().to_vec() {
        if module.op(variable) != Op::Variable {
            continue;
        }
        if let Some(pair) = twins.split_declaration(module, variable) {
            for part in pair {
                unit.origins.inherit(module, variable, part);
            }
            parts.insert(variable, pair.to_vec());
        } else if module.pointee(variable).is_some_and(|ty| holds_combined(module, ty)) {
            let cause = "they are in a struct, which --descriptor-composite-scalar-replacement splits";
            return Err(RewriteObstacle::new(variable, variable, cause));
        }
    }
    for func in module.live_functions().to_vec() {
        for param in std::mem::take(&mut module[func].params) {
            match twins.split_declaration(module, param) {
                Some(pair) => module[func].params.extend(pair),
                None => module[func].params.push(param),
            }
        }
    }
    if twins.0.is_empty() {
        return Ok(Progress::Unchanged);
    }
    twins.rewrite_code(module, cfg)?;
    // The types of functions follow their parameters.
    retype(module, cfg, |_, _| None);
    replace_variables(module, &parts)?;
    Ok(Progress::Changed)
}

/// The image type inside a combined image sampler, an array of them, or a pointer to either.
fn image_type(module: &Module, ty: Type) -> Option<Type> {
    let held = match module.shape(ty) {
        Shape::Pointer {
            class: StorageClass::UniformConstant,
            pointee,
        } => pointee?,
        _ => ty,
    };
    let element = module.strip_arrays(held);
    (module.shape(element) == Shape::SampledImage).then(|| module.ty(module.operand(module.declaration(element), 0)))
}

/// Whether there is a combined image sampler anywhere inside a type.
fn holds_combined(module: &Module, ty: Type) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        let ty = module.strip_arrays(ty);
        if module.shape(ty) == Shape::SampledImage {
            return true;
        }
        if is_descriptor_struct(module, ty) && seen.insert(ty) {
            pending.extend(module.operands(module.declaration(ty)).map(|member| module.ty(member)));
        }
    }
    false
}

/// Two copies of an instruction, in no block, that give its images and its samplers.
fn duplicate_as_pair(module: &mut Module, inst: Value) -> Option<[Value; 2]> {
    let image = image_type(module, module.ty(inst))?;
    let sampler = module.intern_type(Op::TypeSampler, &[]);
    Some([image, sampler].map(|element| {
        let twin = module.duplicate(inst);
        module[twin].ty = with_element(module, module.ty(inst), element);
        twin
    }))
}

/// For each combined value, its image and its sampler, and the variable or parameter that it comes from.
#[derive(Default)]
struct SplitSamplers(FxHashMap<Value, ([Value; 2], Value)>);

impl SplitSamplers {
    /// Splits a variable or a parameter, if it is combined.
    fn split_declaration(&mut self, module: &mut Module, original: Value) -> Option<[Value; 2]> {
        let pair = duplicate_as_pair(module, original)?;
        for (twin, suffix) in pair.into_iter().zip(SUFFIXES) {
            name_after(module, original, twin, suffix);
        }
        self.0.insert(original, (pair, original));
        Some(pair)
    }

    fn rewrite_code(&mut self, module: &mut Module, cfg: &Cfg) -> Result<(), RewriteObstacle> {
        for &block in cfg.blocks() {
            module.rebuild_body(block, |cursor, inst| self.visit(cursor, inst));
        }
        for (func, blocks) in cfg.functions() {
            let code = blocks.iter().flat_map(|&block| module[block].insts());
            for inst in code.chain(module[func].variables.iter().copied()) {
                if let Some(&(_, variable)) = module.operands(inst).find_map(|operand| self.0.get(&operand)) {
                    return Err(RewriteObstacle::escape(module, variable, inst));
                }
                let is_combined = |&argument: &Value| image_type(module, module.ty(argument)).is_some();
                if module.callee(inst).is_some()
                    && let Some(argument) = module.operands_from(inst, 1).find(is_combined)
                {
                    return Err(RewriteObstacle::escape(module, argument, inst));
                }
            }
        }
        Ok(())
    }

    fn visit(&mut self, cursor: &mut Cursor, inst: Value) {
        let op = cursor.module.op(inst);
        let first = cursor.module.optional_operand(inst, 0);
        let source = first.and_then(|operand| self.0.get(&operand).copied());
        let is_step = op.is_access_chain() || matches!(op, Op::Load | Op::CopyObject | Op::CompositeExtract);
        if let Some((sources, variable)) = source.filter(|_| is_step)
            && let Some(pair) = duplicate_as_pair(cursor.module, inst)
        {
            for (twin, source) in pair.into_iter().zip(sources) {
                cursor.module.set_operand(twin, 0, source);
                cursor.keep(twin);
            }
            self.0.insert(inst, (pair, variable));
            return;
        }
        match (op, source) {
            (Op::Image, Some(([image, _], _))) => {
                if cursor.module.forward(inst, image) {
                    return;
                }
            }
            (Op::FunctionCall, _) => self.split_arguments(cursor.module, inst),
            _ if op.is_marker()
                && cursor
                    .module
                    .operands(inst)
                    .any(|operand| self.0.contains_key(&operand)) =>
            {
                return;
            }
            // What is stored is left to be refused, as an `OpSampledImage` cannot be.
            (Op::Store | Op::Select | Op::CompositeConstruct | Op::CompositeInsert, _) => {}
            _ => self.recombine_operands(cursor, inst),
        }
        cursor.keep(inst);
    }

    fn split_arguments(&self, module: &mut Module, call: Value) {
        let mut operands = Operands::new();
        for operand in module.operands(call) {
            match self.0.get(&operand) {
                Some((pair, _)) => operands.extend(*pair),
                None if module.op(operand) == Op::SampledImage => operands.extend(module.operands(operand)),
                None => operands.push(operand),
            }
        }
        module.set_operands(call, &operands);
    }

    fn recombine_operands(&self, cursor: &mut Cursor, inst: Value) {
        for position in 0..cursor.module.operand_count(inst) {
            let operand = cursor.module.operand(inst, position);
            let ty = cursor.module.ty(operand);
            if let Some((pair, _)) = self.0.get(&operand)
                && cursor.module.shape(ty) == Shape::SampledImage
            {
                let combined = cursor.build(Op::SampledImage, ty, pair);
                cursor.module[combined].decorations = cursor.module[operand].decorations;
                cursor.module.set_operand(inst, position, combined);
            }
        }
    }
}

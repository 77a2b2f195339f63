//! Lists what one module declares for an entry point, each thing with a description in words.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Dim, ExecutionModel, ImageFormat, StorageClass};

use super::{Declaration, ExternalName};
use crate::analysis::descriptors::is_descriptor_struct;
use crate::ir::{EntryPoint, Module, Op, Shape, Traits, Type, Value};
use crate::util::IdSet;
use crate::verify::program::Program;
use crate::verify::world::Place;

/// How a fragment shader's input gets its value.
const INTERPOLATION: &[Decoration] = &[
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::PerVertexKHR,
    Decoration::PerPrimitiveEXT,
];

/// Where an output goes, and what is promised of it.
const DESTINATION: &[Decoration] = &[
    Decoration::Patch,
    Decoration::PerPrimitiveEXT,
    Decoration::Invariant,
    Decoration::Stream,
    Decoration::XfbBuffer,
    Decoration::XfbStride,
    Decoration::Offset,
];

pub(super) struct Collector<'a> {
    module: &'a Module,
    stage: ExecutionModel,
    regroups_samplers: bool,
    /// The variables that code names, each with the member of its block if it names only that.
    uses: FxHashSet<(Value, Option<u32>)>,
    used: IdSet<Value>,
    found: BTreeMap<ExternalName, Vec<Declaration>>,
}

impl<'a> Collector<'a> {
    pub(super) fn collect(
        program: &'a Program,
        entry: &EntryPoint,
        regroups_samplers: bool,
    ) -> BTreeMap<ExternalName, Vec<Declaration>> {
        let module = &program.module;
        let (uses, used, found) = Default::default();
        let mut this = Self {
            module,
            stage: entry.model,
            regroups_samplers,
            uses,
            used,
            found,
        };
        this.find_uses(program);
        let listed: IdSet<Value> = entry
            .interface
            .iter()
            .map(|&variable| module.resolve(variable))
            .collect();
        for &root in module.roots() {
            match module.storage_class(root) {
                Some(StorageClass::Input | StorageClass::Output) if listed.contains(root) => this.add_varying(root),
                _ => this.add_bound(root),
            }
        }
        this.found
    }

    fn find_uses(&mut self, program: &Program) {
        let module = self.module;
        // For each pointer to a whole block, or to an array of them, its variable.
        let mut wholes = FxHashMap::default();
        for inst in program.blocks.iter().flat_map(|&block| module.code(block)) {
            for operand in module.operands(inst).filter(|_| !module.op(inst).is_marker()) {
                let is_variable = module.op(operand).is_variable();
                let Some(variable) = is_variable.then_some(operand).or_else(|| wholes.get(&operand).copied()) else {
                    continue;
                };
                self.used.insert(variable);
                if !module.op(inst).is_access_chain() {
                    self.uses.insert((variable, None));
                } else if let Some(member) = self.first_member(inst) {
                    self.uses.insert((variable, Some(member)));
                } else {
                    wholes.insert(inst, variable);
                }
            }
        }
    }

    /// The member of the outermost struct that an access chain selects.
    fn first_member(&self, chain: Value) -> Option<u32> {
        let module = self.module;
        let mut ty = module.pointee(module.operand(chain, 0))?;
        for index in module.operands_from(chain, 1) {
            if module.shape(ty) == Shape::Struct {
                return Some(module.constant_int(index)? as u32);
            }
            ty = module.member_type(ty, 0)?;
        }
        None
    }

    /// Adds a specialization constant or a descriptor, if the root is one.
    fn add_bound(&mut self, root: Value) {
        let module = self.module;
        let (name, description) = if let Some(id) = module.decoration_number(root, Decoration::SpecId) {
            (ExternalName::SpecId(id), describe_type(module, module.ty(root), false))
        } else if let (Some(ty), place @ Place::Descriptor { .. }) = (module.pointee(root), Place::of(module, root)) {
            let element = module.strip_arrays(ty);
            let is_storage = module.storage_class(root) == Some(StorageClass::StorageBuffer)
                || module
                    .traits(module.declaration(element))
                    .contains(Traits::BUFFER_BLOCK);
            let kind = match module.shape(element) {
                // The runs show whether each part, and each sampler, is used as it was.
                Shape::Struct if is_descriptor_struct(module, element) => return,
                Shape::Sampler if self.regroups_samplers => return,
                Shape::SampledImage if self.regroups_samplers => {
                    describe_type(module, module.ty(module.operand(module.declaration(element), 0)), true)
                }
                Shape::Struct if is_storage => "storage buffer".into(),
                Shape::Struct => "uniform buffer".into(),
                _ => describe_type(module, element, true),
            };
            (
                ExternalName::Descriptor(place),
                kind + &self.decorations(root, None, &[Decoration::InputAttachmentIndex]),
            )
        } else if let (Some(class), place @ Place::Descriptor { .. }) =
            (module.storage_class(root), Place::of(module, root))
        {
            (ExternalName::Descriptor(place), format!("untyped {class:?} memory"))
        } else {
            return;
        };
        let declaration = Declaration {
            description,
            is_used: self.used.contains(root),
            is_passed_through: false,
        };
        self.found.entry(name).or_default().push(declaration);
    }

    /// Adds an input or an output, or each member of it that has a place of its own.
    fn add_varying(&mut self, variable: Value) {
        let module = self.module;
        let (Some(ty), Some(block)) = (module.pointee(variable), module.block_of(variable)) else {
            return;
        };
        let members = if module.op(block) == Op::TypeStruct {
            module.operand_count(block) as u32
        } else {
            0
        };
        let places =
            (0..members).filter_map(|member| Some((Place::declared(module, block, Some(member))?, Some(member))));
        let is_output = module.storage_class(variable) == Some(StorageClass::Output);
        for (place, member) in Place::declared(module, variable, None)
            .map(|place| (place, None))
            .into_iter()
            .chain(places)
        {
            let decorations = |kinds| {
                let of_member = member.map(|member| self.decorations(block, Some(member), kinds));
                self.decorations(variable, None, kinds) + &of_member.unwrap_or_default()
            };
            let is_built_in = matches!(place, Place::BuiltIn(_));
            // Front ends differ in the signedness of built-ins, which the device does not look at.
            let ty = member.map_or(ty, |member| module.ty(module.operand(block, member as usize)));
            let passthrough = decorations(&[Decoration::PassthroughNV]);
            let mut description = describe_type(module, ty, !is_built_in) + &passthrough;
            if is_output {
                description += &decorations(DESTINATION);
            } else if self.stage == ExecutionModel::Fragment && !is_built_in {
                description += &decorations(INTERPOLATION);
            }
            let is_named = member.is_none() && self.used.contains(variable);
            let is_used = is_named
                || [member, None].iter().any(|&part| self.uses.contains(&(variable, part)))
                || module.initializer(variable).is_some();
            let name = if is_output {
                ExternalName::Output(place)
            } else {
                ExternalName::Input(place)
            };
            let declaration = Declaration {
                description,
                is_used,
                is_passed_through: !passthrough.is_empty(),
            };
            self.found.entry(name).or_default().push(declaration);
        }
    }

    fn decorations(&self, value: Value, member: Option<u32>, kinds: &[Decoration]) -> String {
        let mut text = String::new();
        for &kind in kinds {
            match self.module.find_decoration(value, member, kind) {
                Some([number, ..]) => _ = write!(text, ", {kind:?} {number}"),
                Some([]) => _ = write!(text, ", {kind:?}"),
                None => {}
            }
        }
        text
    }
}

/// What a type is made of. Lengths are left out: specialization fixes them, and the runs see a part that is missed.
fn describe_type(module: &Module, ty: Type, tells_sign: bool) -> String {
    let declaration = module.declaration(ty);
    let inner = || describe_type(module, module.ty(module.operand(declaration, 0)), tells_sign);
    match module.shape(ty) {
        Shape::Int { width, signed: false } if tells_sign => format!("{width}-bit unsigned integer"),
        Shape::Int { width, .. } => format!("{width}-bit integer"),
        Shape::Float { width } => format!("{width}-bit float"),
        Shape::Vector { .. } | Shape::Matrix { .. } | Shape::Array { .. } | Shape::RuntimeArray { .. } => inner(),
        Shape::SampledImage => format!("sampler and {}", inner()),
        Shape::Image => {
            // The operand that says whether it is a depth image means nothing to Vulkan.
            let [dim, arrayed, multisampled, sampled, format] =
                [1, 3, 4, 5, 6].map(|at| module.literal_operand(declaration, at));
            let dim = Dim::from_u32(dim).map_or(dim.to_string(), |dim| format!("{dim:?}"));
            let format = ImageFormat::from_u32(format).map_or(format.to_string(), |format| format!("{format:?}"));
            let flags = [
                (arrayed == 1, "arrayed "),
                (multisampled == 1, "multisampled "),
                (sampled == 2, "storage "),
            ];
            let flags: String = flags
                .iter()
                .filter(|(is_set, _)| *is_set)
                .map(|&(_, word)| word)
                .collect();
            format!("{flags}image of {}, {dim}, format {format}", inner())
        }
        _ => module.op(declaration).to_string(),
    }
}

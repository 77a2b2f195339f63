//! Where each pointer, handle and stored value has come from, in the calls that are running.

use spirv::{Decoration, ImageOperands, MemoryAccess};

use super::Machine;
use crate::ir::{Effect, Op, Shape, Traits, Value};
use crate::util::IdMap;
use crate::verify::layout::Chain;
use crate::verify::values::{Execution, Reg};

/// How many instructions a pointer is followed back through. Phis of pointers can form cycles.
const MAX_HOPS: usize = 64;

/// The latest source of each value that has several. Lanes are not told apart.
#[derive(Default)]
pub struct LatestSources {
    /// The argument of a parameter, the returned value of a call, or the incoming value of a phi.
    pub values: IdMap<Value, Option<Value>>,
    /// For each cell of a local variable, the value and the scalar of it that was stored there.
    cells: Vec<Option<(Value, u32)>>,
}

impl LatestSources {
    pub fn note_store(&mut self, to: Reg, value: Value) {
        let (start, end) = (to.start as usize, (to.start + to.len) as usize);
        if self.cells.len() < end {
            self.cells.resize(end, None);
        }
        for (index, cell) in (0..).zip(&mut self.cells[start..end]) {
            *cell = Some((value, index));
        }
    }

    pub fn stored_in(&self, cell: u64) -> Option<(Value, u32)> {
        *self.cells.get(cell as usize)?
    }
}

/// What the declarations on the way to an access, and its own operands, say of it.
#[derive(Clone, Copy, Default)]
pub struct Provenance {
    pub variable: Option<Value>,
    pub is_volatile: bool,
    pub is_coherent: bool,
}

impl Machine<'_, '_> {
    /// The provenance of an access through a pointer or an image.
    pub(super) fn provenance(&self, step: &Execution, mut value: Value) -> Provenance {
        let (module, mut found) = (self.module, self.own_qualifiers(step));
        for _ in 0..MAX_HOPS {
            self.add_qualifiers(value, None, &mut found);
            value = match module.op(value) {
                Op::Variable | Op::UntypedVariableKHR => {
                    found.variable = Some(value);
                    break;
                }
                _ if let Some(chain) = Chain::of(module, value) => {
                    self.add_member_qualifiers(value, &chain, &mut found);
                    module.operand(value, chain.base)
                }
                // A pointer that was in memory is not the pointer to that memory, but an image is its variable.
                Op::Load if module.storage_class(value).is_some() => break,
                Op::Load | Op::CopyObject | Op::BufferPointerEXT | Op::ImageTexelPointer => module.operand(value, 0),
                _ => match self.sources.values.get(value) {
                    Some(source) => source,
                    None => break,
                },
            };
        }
        found
    }

    fn add_member_qualifiers(&self, inst: Value, chain: &Chain, found: &mut Provenance) {
        let module = self.module;
        let mut reached = Some(chain.ty);
        for index in module.operands_from(inst, chain.first_index()) {
            let Some(ty) = reached.filter(|&ty| module.traits_inside(ty).contains(Traits::UNSTABLE)) else {
                return;
            };
            let member = module.constant_int(index).unwrap_or(0) as u32;
            if module.shape(ty) == Shape::Struct {
                self.add_qualifiers(module.declaration(ty), Some(member), found);
            }
            reached = module.member_type(ty, member);
        }
    }

    fn add_qualifiers(&self, value: Value, member: Option<u32>, found: &mut Provenance) {
        let has = |kind| self.module.find_decoration(value, member, kind).is_some();
        found.is_volatile |= has(Decoration::Volatile);
        found.is_coherent |= has(Decoration::Coherent);
    }

    /// Under the Vulkan memory model, the mask among an instruction's operands takes the place of decorations.
    fn own_qualifiers(&self, step: &Execution) -> Provenance {
        let literal = step
            .operands
            .iter()
            .find(|&&operand| self.module.op(operand) == Op::Literal);
        let mask = literal.map_or(0, |&mask| self.module.literal_value(mask));
        let (volatile, coherent) = match step.op.effect() {
            Effect::ImageRead | Effect::ImageWrite => (
                ImageOperands::VOLATILE_TEXEL.bits(),
                (ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE).bits(),
            ),
            _ => (
                MemoryAccess::VOLATILE.bits(),
                (MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE).bits(),
            ),
        };
        Provenance {
            variable: None,
            is_volatile: mask & volatile != 0,
            is_coherent: mask & coherent != 0,
        }
    }
}

//! Types, constants and global variables.

use spirv::StorageClass;

use super::{Lifted, Lifter, Parsed, newer_than_grammar, too_few_operands};
use crate::analysis::memory::is_overlay;
use crate::check::check_declaration;
use crate::diagnostics::limits::MAX_TYPE_DEPTH;
use crate::diagnostics::{Error, LoadError};
use crate::ir::{Decorations, Effect, Inst, Kind, Op, Shape, Traits, Type, Value};
use crate::spv::{RawInst, Reader};

/// The most members of a replicated constant that are spelled out, so that it can be folded like any other.
const MAX_EXPANDED_REPLICAS: u32 = 4;

impl Lifter<'_> {
    pub(super) fn global(&mut self, parsed: &Parsed) -> Lifted {
        let raw = &parsed.raw;
        self.operands.clear();
        match raw.op {
            Op::Line | Op::NoLine => self.line(parsed),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.debug_record(parsed),
            Op::TypeForwardPointer => self.forward_pointer(raw),
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => self.scalar(parsed, Op::Constant),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => self.scalar(parsed, Op::SpecConstant),
            Op::Undef | Op::ConstantNull | Op::ConstantComposite | Op::ConstantCompositeReplicateEXT => {
                self.constant(parsed)
            }
            Op::SpecConstantComposite
            | Op::SpecConstantCompositeReplicateEXT
            | Op::SpecConstantOp
            | Op::ConstantSizeOfEXT
            | Op::Variable
            | Op::UntypedVariableKHR => self.unique_declaration(parsed),
            _ if parsed.layout.is_type => self.type_declaration(parsed),
            op if op.effect() != Effect::Opaque || op == Op::FunctionCall => {
                Err(raw.invalid("it is outside any function"))
            }
            _ => Err(LoadError::unsupported(format!(
                "{} is not supported outside a function",
                raw.op
            ))),
        }
    }

    /// Decodes operands that must all have been declared already, which rules out cycles.
    pub(super) fn decode_declared(&mut self, parsed: &Parsed) -> Lifted {
        let (raw, mut layout, mut words) = (&parsed.raw, parsed.layout, parsed.words);
        if raw.op == Op::SpecConstantOp {
            let opcode = *words.split_off_first().ok_or_else(|| too_few_operands(raw))?;
            let inner = u16::try_from(opcode)
                .ok()
                .and_then(|opcode| self.grammar.layout(Op::from_opcode(opcode)));
            layout = inner.ok_or_else(|| newer_than_grammar(raw, "has an unknown operation"))?;
            self.operands.push(self.module.literal(opcode));
        }
        self.decode(raw, layout, words)?;
        if self
            .operands
            .iter()
            .all(|&operand| matches!(self.module.op(operand), Op::Constant | Op::Literal) || self.is_global(operand))
        {
            Ok(())
        } else {
            Err(raw.invalid("it uses an id that has not been declared before it"))
        }
    }

    #[inline(always)]
    fn global_head(&mut self, parsed: &Parsed) -> Lifted<Inst> {
        Ok(Inst::new(parsed.raw.op, parsed.ty).decorated(self.head(parsed)?.decorations))
    }

    fn type_declaration(&mut self, parsed: &Parsed) -> Lifted {
        let raw = &parsed.raw;
        self.decode_declared(parsed)?;
        self.check_type_operands(raw)?;
        let head = self.global_head(parsed)?;
        let forward = parsed
            .id
            .and_then(|id| self.ids.defined(id))
            .filter(|&known| self.is_incomplete_pointer(known));
        if let Some(pointer) = forward {
            if raw.op != Op::TypePointer {
                return Err(LoadError::unsupported(format!("{} has a forward declaration", raw.op)));
            }
            if self.operands[0] != self.module.operand(pointer, 0) {
                return Err(raw.invalid("its forward declaration has another storage class"));
            }
            self.module.set_operands(pointer, &self.operands);
            self.module[pointer].decorations = head.decorations;
            self.module.redeclare_type(self.module.ty(pointer));
            return Ok(());
        }
        let ty = if raw.op == Op::TypeStruct {
            let declaration = self.module.add(head, &self.operands);
            self.module.declare_type(declaration)
        } else if matches!(
            raw.op,
            Op::TypeVoid | Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector
        ) {
            // No decoration applies to these, and passes count on there being only one of each.
            self.module.intern_type(raw.op, &self.operands)
        } else {
            self.module
                .intern_decorated_type(raw.op, &self.operands, head.decorations)
        };
        if self.module.type_depth(ty) > MAX_TYPE_DEPTH {
            return Err(Error::Limit {
                what: "the nesting of types",
                limit: MAX_TYPE_DEPTH,
            }
            .into());
        }
        self.bind_type(
            raw,
            parsed.id.ok_or_else(|| newer_than_grammar(raw, "declares no type"))?,
            ty,
        )
    }

    fn check_type_operands(&self, raw: &RawInst) -> Lifted {
        let (module, operands) = (&self.module, &self.operands[..]);
        let number = |index: usize| module.literal_value(operands[index]);
        let shape = |index: usize| module.as_type(operands[index]).map(|ty| module.shape(ty));
        let is_data = |index| shape(index).is_some_and(|shape| shape != Shape::Void);
        let is_length = |value: Value| {
            let is_int = module
                .numeric_of(value)
                .is_some_and(|n| n.scalar.kind == Kind::Int && n.lanes == 1);
            is_int
                && (module.op(value).is_spec_constant()
                    || module.op(value) == Op::ConstantSizeOfEXT
                    || module.constant_int(value) > Some(0))
        };
        let is_valid = match raw.op {
            Op::TypeInt | Op::TypeFloat if ![8, 16, 32, 64].contains(&number(0)) => {
                return Err(newer_than_grammar(raw, "has an unknown width"));
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR if StorageClass::from_u32(number(0)).is_none() => {
                return Err(newer_than_grammar(raw, "has an unknown storage class"));
            }
            Op::TypeInt => number(1) <= 1,
            Op::TypeFloat => number(0) > 8 || operands.len() > 1,
            Op::TypeVector => {
                number(1) >= 1
                    && matches!(
                        shape(0),
                        Some(Shape::Bool | Shape::Int { .. } | Shape::Float { .. } | Shape::EncodedFloat { .. })
                    )
            }
            Op::TypeMatrix => matches!(shape(0), Some(Shape::Vector { .. })) && (2..=4).contains(&number(1)),
            Op::TypeArray => is_data(0) && is_length(operands[1]),
            Op::TypeStruct => (0..operands.len()).all(is_data),
            Op::TypeFunction => shape(0).is_some() && (1..operands.len()).all(is_data),
            Op::TypePointer => shape(1).is_some(),
            Op::TypeImage => shape(0).is_some(),
            Op::TypeSampledImage => shape(0) == Some(Shape::Image),
            Op::TypeRuntimeArray | Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                is_data(0)
            }
            _ => true,
        };
        if is_valid {
            Ok(())
        } else {
            Err(raw.invalid("its operands do not make a type"))
        }
    }

    /// A pointer that is declared ahead keeps `OpTypeForwardPointer` as its opcode, and gains its pointee later.
    fn forward_pointer(&mut self, raw: &RawInst) -> Lifted {
        let &[id, class] = raw.words else {
            return Err(too_few_operands(raw));
        };
        if class != StorageClass::PhysicalStorageBuffer as u32 {
            return Err(raw.invalid("its storage class is not PhysicalStorageBuffer"));
        }
        let class = self.module.literal(class);
        let pointer = self.module.add(Inst::new(Op::TypeForwardPointer, Type::VOID), &[class]);
        let ty = self.module.declare_type(pointer);
        self.forward_pointers.push(pointer);
        self.bind_type(raw, id, ty)
    }

    fn is_incomplete_pointer(&self, value: Value) -> bool {
        self.module.op(value) == Op::TypeForwardPointer && self.module.operand_count(value) == 1
    }

    pub(super) fn check_forward_pointers(&self, reader: &Reader) -> Lifted {
        if self
            .forward_pointers
            .iter()
            .any(|&pointer| self.is_incomplete_pointer(pointer))
        {
            Err(reader.cut_short("an OpTypeForwardPointer has no OpTypePointer"))
        } else {
            Ok(())
        }
    }

    fn scalar(&mut self, parsed: &Parsed, op: Op) -> Lifted {
        let bits = match (parsed.raw.op, self.module.shape(parsed.ty)) {
            (Op::ConstantTrue | Op::SpecConstantTrue, Shape::Bool) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse, Shape::Bool) => Some(0),
            (
                Op::Constant | Op::SpecConstant,
                Shape::Int { width, .. } | Shape::Float { width } | Shape::EncodedFloat { width },
            ) => number_bits(parsed.words, width),
            _ => None,
        };
        let bits = bits.ok_or_else(|| parsed.raw.invalid("its value does not fit its type"))?;
        let head = Inst::new(op, parsed.ty).decorated(self.head(parsed)?.decorations);
        let value = match op {
            Op::Constant => self.module.decorated_constant(head, bits),
            _ => self.module.add_number(head, bits),
        };
        self.declared(parsed, value)
    }

    pub(super) fn constant(&mut self, parsed: &Parsed) -> Lifted {
        self.decode_declared(parsed)?;
        let mut head = self.global_head(parsed)?;
        if parsed.ty == Type::VOID {
            return Err(parsed.raw.invalid("its type is void"));
        }
        if head.op == Op::ConstantCompositeReplicateEXT
            && let Some(count @ ..=MAX_EXPANDED_REPLICAS) = self.module.member_count(parsed.ty)
        {
            head.op = Op::ConstantComposite;
            let member = self.operands[0];
            self.operands.resize(count as usize, member);
        }
        // Some front ends put specialization constants in a plain composite.
        if head.op == Op::ConstantComposite && self.operands.iter().any(|&m| self.module.op(m).is_spec_constant()) {
            head.op = Op::SpecConstantComposite;
        }
        let value = match head.op {
            Op::ConstantNull if head.decorations == Decorations::NONE && !self.module.is_storage_only(parsed.ty) => {
                self.module.null(parsed.ty)
            }
            _ => self.module.intern(head, &self.operands),
        };
        check_declaration(&self.module, value).map_err(|cause| parsed.raw.invalid(cause))?;
        self.declared(parsed, value)
    }

    fn unique_declaration(&mut self, parsed: &Parsed) -> Lifted {
        self.decode_declared(parsed)?;
        let head = self.global_head(parsed)?;
        // Vulkan lets Workgroup memory start as zeros only if they are spelled `OpConstantNull`.
        if let (Op::Variable, &[class, first]) = (head.op, &self.operands[..])
            && self.module.literal_value(class) == StorageClass::Workgroup as u32
            && self.module.constant_splat(first) == Some(0)
        {
            self.operands[1] = self
                .module
                .intern(Inst::new(Op::ConstantNull, self.module.ty(first)), &[]);
        }
        let value = self.module.add(head, &self.operands);
        if !self.is_global(value) {
            return Err(parsed
                .raw
                .invalid("a variable in Function storage is outside any function"));
        }
        check_declaration(&self.module, value).map_err(|cause| parsed.raw.invalid(cause))?;
        if self.module.storage_class(value) == Some(StorageClass::Private) {
            self.module.private_variables.push(value);
        }
        self.declared(parsed, value)
    }

    #[inline(always)]
    fn declared(&mut self, parsed: &Parsed, value: Value) -> Lifted {
        let module = &self.module;
        let is_visible = match module.op(value) {
            Op::SpecConstant => true,
            Op::Variable | Op::UntypedVariableKHR => match module.storage_class(value) {
                Some(StorageClass::Private) => false,
                // Such blocks are all one memory, which the initializer of any of them clears.
                Some(StorageClass::Workgroup) => is_overlay(module, value) && module.has_initializer(value),
                _ => true,
            },
            _ => false,
        };
        if is_visible || module.traits(value).intersects(Traits::BUILT_IN | Traits::LINKED) {
            self.module.add_root(value);
        }
        self.bind(parsed, value)
    }
}

/// The bits of a literal number of some width, zero-extended.
pub(super) fn number_bits(words: &[u32], width: u32) -> Option<u64> {
    match *words {
        [low] if width <= 32 => Some(u64::from(low & u32::MAX >> (32 - width))),
        [low, high] if width == 64 => Some(u64::from(high) << 32 | u64::from(low)),
        _ => None,
    }
}

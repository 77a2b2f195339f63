//! Componentwise instructions: the optimizer's constant evaluator, and the inexact functions that it leaves alone.

use spirv::Decoration;

use super::{Cell, Execution, Registers, Slot};
use crate::fold::eval::{self, from_f64, to_f64};
use crate::ir::{Kind, Op, Scalar, Signature, Traits, Value};
use crate::util::{Id, mix};
use crate::verify::layout::Layout;

const HALF: Scalar = Scalar {
    kind: Kind::Float,
    width: 16,
};

/// The first ways of rounding move equal results alike, by one unit in the last place. The later ones tell instructions
/// apart, as fast math may regroup only one of two that gave the same, and move them by as much as a division may be off.
const EVEN_JITTERS: u64 = 16;
const MAX_ULPS: u64 = 3;

/// The later ones also take turns to move only one in so many instructions. Moving all would fail every test for
/// equality, and hide what follows from a test that passes.
const ONE_IN: [u64; 4] = [1, 4, 16, 64];

/// How the results of float arithmetic are treated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Floats {
    /// Infinities and NaNs are assumed not to arise, so a result that is one is undefined.
    pub is_fast: bool,
    /// Zero times an undefined number is zero. Under fast math the first module may have folded a product that the
    /// second has kept, as DXC does even at `-O0`.
    pub absorbs_undefined: bool,
    /// The sum of the widths whose denormals must be flushed.
    pub flushed_widths: u8,
    /// Moves results in their last places and changes the signs of zeros, to find the outputs that hang on those.
    pub jitter: Option<u64>,
}

impl Floats {
    /// The same, with the jitter that one instruction gets.
    pub fn for_inst(self, inst: Value) -> Self {
        let Some(jitter @ EVEN_JITTERS..) = self.jitter else {
            return self;
        };
        let noise = mix(jitter, inst.index() as u64);
        let is_moved = (noise >> 32).is_multiple_of(ONE_IN[jitter as usize % ONE_IN.len()]);
        Self {
            jitter: is_moved.then_some(noise | EVEN_JITTERS),
            ..self
        }
    }

    /// The exact product of two numbers that may be undefined.
    pub fn product(self, factors: [Option<f64>; 2]) -> Option<f64> {
        match factors {
            [Some(x), Some(y)] => Some(x * y),
            _ if self.absorbs_undefined && factors.contains(&Some(0.0)) => Some(0.0),
            _ => None,
        }
    }

    /// A number that has been computed, if it is defined. That goes for a step inside an operation too.
    pub fn admit(self, number: f64) -> Option<f64> {
        (!self.is_fast || number.is_finite()).then_some(number)
    }

    /// Rounds the result of an operation.
    pub fn round(self, format: Scalar, number: f64) -> Cell {
        self.finish(format, from_f64(format, number), true)
    }

    #[inline]
    fn finish(self, format: Scalar, bits: u64, is_rounded: bool) -> Cell {
        let bits = self.flush(format, bits);
        if !self.is_fast {
            return Some(bits);
        }
        let number = self.admit(to_f64(format, bits))?;
        let Some(jitter) = self.jitter else {
            return Some(bits);
        };
        let noise = mix(mix(jitter, bits), 1);
        let is_up = if jitter < 2 { jitter == 0 } else { noise >> 63 == 0 };
        if number == 0.0 {
            return Some(from_f64(format, if is_up { 0.0 } else { -0.0 }));
        }
        let most = if jitter < EVEN_JITTERS { 1 } else { MAX_ULPS };
        // The smallest denormals go no further than zero.
        let ulps = (1 + (noise >> 32) % most).min(bits & format.mask() >> 1);
        Some(match (is_rounded, is_up) {
            (false, _) => bits,
            (true, true) => bits + ulps,
            (true, false) => bits - ulps,
        })
    }

    #[inline]
    fn flush(self, format: Scalar, bits: u64) -> u64 {
        if self.flushed_widths & format.width != 0 && format.kind == Kind::Float {
            flush(format, bits)
        } else {
            bits
        }
    }
}

fn flush(format: Scalar, bits: u64) -> u64 {
    let exponent = from_f64(format, f64::INFINITY);
    if bits & exponent == 0 {
        bits & 1 << (format.width - 1)
    } else {
        bits
    }
}

pub(super) fn evaluate(layout: &Layout, floats: Floats, step: &Execution, registers: &mut Registers) {
    let (op, result, input) = (step.op, step.result.format, step.arg(0).format);
    let has_no_wrap = layout.module.traits(step.inst).contains(Traits::NO_WRAP);
    let is_decorated = |kind| has_no_wrap && layout.module.find_decoration(step.inst, None, kind).is_some();
    let [no_signed_wrap, no_unsigned_wrap] = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap].map(is_decorated);
    let is_rounded = matches!(
        op,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::FMix | Op::Pow
    );
    let gives_poison = op.signature() == Signature::Shift || super::is_bit_field(op);
    let compute = |args: [u64; 4]| {
        if (no_signed_wrap && wraps(op, input, args, true)) || (no_unsigned_wrap && wraps(op, input, args, false)) {
            return Slot::POISON;
        }
        match eval::scalar(op, result, input, args).or_else(|| inexact(op, input, args)) {
            Some(bits) if result.kind == Kind::Float => floats.finish(result, bits, is_rounded).into(),
            None if gives_poison => Slot::POISON,
            cell => cell.into(),
        }
    };
    let regs = &step.args[..step.args.len().min(4)];
    for lane in step.mask {
        for index in step.result.indices() {
            let (mut slots, mut args, mut is_defined) = ([Slot::from(Some(0)); 4], [0; 4], true);
            for (at, &reg) in regs.iter().enumerate() {
                // The offset and the count of a bit field are scalars, even for a vector.
                slots[at] = registers.slot(lane, reg, if reg.len == 1 { 0 } else { index });
                match slots[at].cell() {
                    Some(bits) => args[at] = floats.flush(input, bits),
                    None => is_defined = false,
                }
            }
            let slot = if is_defined {
                compute(args)
            } else if op == Op::FMul && !slots.contains(&Slot::POISON) {
                let factors = [0, 1].map(|at| slots[at].cell().map(|bits| to_f64(input, bits)));
                floats.product(factors).map(|zero| from_f64(result, zero)).into()
            } else {
                Slot::evaluate(op, result, input, slots)
            };
            registers.set_slot(lane, step.result, index, slot);
        }
    }
}

fn wraps(op: Op, format: Scalar, args: [u64; 4], is_signed: bool) -> bool {
    let widen = |bits: u64| {
        if is_signed {
            format.sign_extend(bits).into()
        } else {
            i128::from(bits & format.mask())
        }
    };
    let (a, b) = (widen(args[0]), widen(args[1]));
    let exact = match op {
        Op::IAdd => Some(a + b),
        Op::ISub => Some(a - b),
        Op::IMul => a.checked_mul(b),
        Op::SNegate => Some(-a),
        _ => return false,
    };
    exact.is_none_or(|exact| exact != widen(exact as u64))
}

/// The functions whose last bits vary between devices. Outside its domain, each is undefined.
fn inexact(op: Op, format: Scalar, args: [u64; 4]) -> Cell {
    let Signature::Float(_) = op.signature() else {
        return None;
    };
    let [a, b, c, _] = args.map(|bits| to_f64(format, bits));
    let number = match op {
        Op::FSign if a == 0.0 => 0.0,
        Op::Round => a.round(),
        Op::QuantizeToF16 => to_f64(HALF, flush(HALF, from_f64(HALF, a))),
        Op::FRem if b != 0.0 => a % b,
        Op::FMod if b != 0.0 => a - b * (a / b).floor(),
        Op::Fma | Op::FmaKHR => a.mul_add(b, c),
        Op::FMix => a * (1.0 - c) + b * c,
        Op::SmoothStep if a < b => {
            let t = ((c - a) / (b - a)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        Op::Radians => a.to_radians(),
        Op::Degrees => a.to_degrees(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Asin if a.abs() <= 1.0 => a.asin(),
        Op::Acos if a.abs() <= 1.0 => a.acos(),
        Op::Atan => a.atan(),
        Op::Atan2 if a != 0.0 || b != 0.0 => a.atan2(b),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        Op::Asinh => a.asinh(),
        Op::Acosh if a >= 1.0 => a.acosh(),
        Op::Atanh if a.abs() < 1.0 => a.atanh(),
        Op::Pow if a > 0.0 || (a == 0.0 && b > 0.0) => a.powf(b),
        Op::Exp => a.exp(),
        Op::Exp2 => a.exp2(),
        Op::Log if a > 0.0 => a.ln(),
        Op::Log2 if a > 0.0 => a.log2(),
        Op::InverseSqrt if a > 0.0 => a.sqrt().recip(),
        _ => return None,
    };
    Some(from_f64(format, number))
}

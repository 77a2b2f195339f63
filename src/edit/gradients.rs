//! Turns a sample with an implicit level of detail into one with the gradients that it implies.

use spirv::{Dim, ImageOperands};

use crate::ir::{Cursor, GLSL_SET, Op, Operands, Value};

/// Builds the derivatives and rewrites the sample; `None` if it is one that has no such form.
pub fn make_gradients_explicit(cursor: &mut Cursor, sample: Value) -> Option<()> {
    let module = &*cursor.module;
    let explicit = match module.op(sample) {
        Op::ImageSampleImplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseSampleImplicitLod => Op::ImageSparseSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSparseSampleDrefExplicitLod,
        _ => return None,
    };
    let access = module.as_image_access(sample)?;
    let dimensions = match module.image_dim(module.ty(access.image()))? {
        Dim::Dim1D => 1,
        Dim::Dim2D => 2,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => return None,
    };
    let (coordinate, mask) = (access.coordinate(), access.image_operands());
    let mask_position = access.mask_position().unwrap_or(module.operand_count(sample));
    let mut operands: Operands = module.operands(sample).take(mask_position).collect();
    let mut rest: Operands = module.operands_from(sample, mask_position + 1).collect();
    if module.lane_count(coordinate) < dimensions || rest.len() < usize::from(mask.contains(ImageOperands::BIAS)) {
        return None;
    }

    let position = without_layer(cursor, coordinate, dimensions);
    let ty = cursor.module.ty(position);
    let mut gradients = [Op::DPdx, Op::DPdy].map(|op| cursor.build(op, ty, &[position]));
    if mask.contains(ImageOperands::BIAS) {
        // The level is the logarithm of the gradients' length.
        let bias = rest.remove(0);
        cursor.module.import(GLSL_SET);
        let scale = cursor.build(Op::Exp2, cursor.module.ty(bias), &[bias]);
        let product = if dimensions == 1 {
            Op::FMul
        } else {
            Op::VectorTimesScalar
        };
        gradients = gradients.map(|gradient| cursor.build(product, ty, &[gradient, scale]));
    }
    let mask = mask.difference(ImageOperands::BIAS) | ImageOperands::GRAD;
    operands.push(cursor.module.literal(mask.bits()));
    operands.extend(gradients.into_iter().chain(rest));
    cursor.module.rewrite(sample, explicit, &operands);
    Some(())
}

fn without_layer(cursor: &mut Cursor, coordinate: Value, dimensions: u32) -> Value {
    if cursor.module.lane_count(coordinate) == dimensions {
        return coordinate;
    }
    if dimensions == 1 {
        return cursor.extract(coordinate, 0);
    }
    let element = cursor.module.component_type(cursor.module.ty(coordinate));
    let ty = cursor.module.vector_type(element, dimensions);
    let mut operands = Operands::from_elem(coordinate, 2);
    operands.extend((0..dimensions).map(|lane| cursor.module.literal(lane)));
    cursor.build(Op::VectorShuffle, ty, &operands)
}
